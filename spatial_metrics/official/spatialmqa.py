"""SpatialMQA's two released rules (ziyan-xiaoyu/SpatialMQA at 7b2f475)."""


def score(reply: str, *, gold: str) -> float:
    """Score a reply by the rule of the open models' scripts, which is behind every figure on the full test set.

    It gives 1 if either of the reply and the gold holds the other, so "left", "of" and "It is left of the plate" all
    match "left of". An empty reply gets 0.
    """
    said = reply.strip().lower()
    return float(bool(said) and (said in gold or gold in said))


def one_way_score(reply: str, *, gold: str) -> float:
    """Score a reply as the closed models' zero-shot scripts do: 1 if the gold holds the reply, even an empty one."""
    return float(reply.strip().rstrip(".").lower() in gold)
