"""Each benchmark's released scoring rules, faults kept, without a judge.

Where a released scorer would crash, the reply scores 0. No reply is ever evaluated as code. The patterns are
written to take time linear in the reply's length, which the originals do not always do.
"""
