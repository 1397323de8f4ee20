"""Turn the runs that evaluate.sh wrote into a paper's tables, figures and claims.

python examples/analyse.py runs paper
"""

import sys
from pathlib import Path

from spatial_tasks import load_runs


def main(runs: Path, paper: Path) -> None:
    study = load_runs(runs)
    print(study.scores()[["model", "task", "seed", "n", "score", "unread"]].round(3).to_string(index=False))

    # The tables and the figure of categories have the last checkpoint only.
    final = study.select(models=["small", "base", "tuned-step600"])
    final.write_table(paper / "results.tex", caption="Spatial reasoning", published=["GPT-4o", "Qwen2.5-VL-72B"])
    final.write_table(paper / "categories.tex", by_category=True, label="tab:categories")
    final.plot("categories", output=paper / "categories.pdf")
    final.plot("vision", output=paper / "vision.pdf")
    study.plot("steps", output=paper / "training.pdf")
    study.report(paper / "report.html")

    print(final.verdict())
    for row in study.compare("base", "tuned-step600").itertuples():
        print(f"{row.task}: {row.verdict}")

    # Whatever else you want to know is a question for pandas. Here: which replies gave no answer?
    replies = study.replies()
    replies[replies.unread][["run", "task", "id", "response"]].to_json(
        paper / "unread.jsonl", orient="records", lines=True
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
