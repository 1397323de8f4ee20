"""SpatialMQA's released rule (ziyan-xiaoyu/SpatialMQA at 7b2f475)."""


def score(reply: str, *, gold: str) -> float:
    """1 if the reply is a substring of the gold: "left" matches "left of", and so do "of" and ""."""
    return float(reply.strip().rstrip(".").lower() in gold)
