# What every task has in common. A task adds its rows, its scoring, its generation settings and its metadata.
# Its generation settings need `until: []`, since by default the host cuts a reply at its first blank line.
dataset_path: !function spatial_tasks.hosts.lmms.hooks.STUB
test_split: test
output_type: generate_until
num_fewshot: 0
doc_to_text: !function spatial_tasks.hosts.lmms.hooks.doc_to_text
doc_to_visual: !function spatial_tasks.hosts.lmms.hooks.doc_to_visual
doc_to_messages: !function spatial_tasks.hosts.lmms.hooks.doc_to_messages
doc_to_target: !function spatial_tasks.hosts.lmms.hooks.doc_to_target
reasoning_tags: none  # Both scorers get the raw reply, <think> blocks included.
