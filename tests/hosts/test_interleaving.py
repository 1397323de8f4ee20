"""Whatever happens between commands, a score is that of a clean run, or the command refuses."""

import os
import random
import signal
import threading
from dataclasses import dataclass, field

import pytest

from support import colours
from support.command import CommandError
from support.files import read_jsonl

SIZE, COMMANDS = 24, 7


@dataclass
class World:
    """All that a reply depends on."""

    weights: int = 0
    tokens: int = 50
    shifts: list = field(default_factory=lambda: [0] * SIZE)

    def letter(self, card, shown):
        """Two checkpoints disagree on three questions of four, and two token limits on one of five."""
        slip = (card * 7 + 1) * self.weights if card % 4 else 0
        return colours.LETTERS[(shown + slip % 3 + (self.tokens if card % 5 == 0 else 0)) % 4]

    def clean_replies(self):
        return {str(card): self.letter(card, card + shift) for card, shift in enumerate(self.shifts)}


@pytest.mark.parametrize("host", ["lmms-eval", "VLMEvalKit"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("INTERLEAVINGS", 3))))
def test_kills_retries_caches_and_changes(request, endpoint, spatial_tasks, tmp_path, monkeypatch, host, seed):
    chance, world = random.Random(f"{host} {seed}"), World()
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(colours.write_task(tmp_path / "own", SIZE)))
    report = chance.choice([None, "model", "system_fingerprint"])
    command = request.getfixturevalue("lmms_eval" if host == "lmms-eval" else "in_vlmeval")

    def change():
        match chance.choice(["weights", "images", "settings", "nothing", "nothing"]):
            case "weights":
                world.weights = (world.weights + 1) % 3
            case "settings":
                world.tokens = chance.choice([49, 50, 51])
            case "images":
                for card in chance.sample(range(SIZE), 5):
                    world.shifts[card] += 1
                    colours.repaint(tmp_path / "own", [card], world.shifts[card])

    def run(fault):
        endpoint.asked, endpoint.reports = [], {report: f"fp_{world.weights}"} if report else {}
        process, start = [], chance.randrange(3, SIZE)

        def reply(asked):
            if fault and len(endpoint.asked) >= start:
                if fault == "kill" and process:
                    os.kill(process.pop(), signal.SIGKILL)
                    threading.Event().wait(0.1)
                return "" if fault == "empty" else None
            assert asked.settings["max_tokens"] == world.tokens
            return world.letter(colours.card_in(asked), colours.LETTERS.index(colours.right(asked)))

        endpoint.reply = reply
        if host == "VLMEvalKit":
            flags = ["--data", "colours", "--model", "m", "--base-url", endpoint.url, "--work-dir", "out", "--retry", 1]
            flags += ["--api-nproc", 2, "--max-tokens", world.tokens]
        else:
            flags = ["--tasks", "colours", "--model_args", f"{endpoint.model_args},num_concurrent=2"]
            flags += ["--gen_kwargs", f"max_new_tokens={world.tokens}", "--log_samples", "--output_path", "out"]
            flags += chance.choice([[], ["--use_cache", "responses"]])
        return command(*flags, started=process.append)

    def latest_log():
        logs = (*(tmp_path / "out").rglob("*_samples_*"), *(tmp_path / "out").rglob("*_records.jsonl"))
        return max(logs, key=lambda path: path.stat().st_mtime_ns)

    clean_runs = []
    for fault in [*chance.choices(["kill", "kill", "errors", "empty", None], k=COMMANDS - 1), None]:
        change()
        clean_runs.append(clean := world.clean_replies())
        done = run(fault)
        assert done.returncode == 0 or fault, done.output
        if done.returncode == 0:
            records = [row.get("record", row) for row in read_jsonl(latest_log())]
            replies = {one["id"]: one["response"] for one in records if one["response"] and not one["failed"]}
            assert replies.items() <= clean.items() and (fault or replies == clean)

    # Nor does scoring the whole folder blend what these commands left there.
    scores = {sum(reply == colours.LETTERS[int(id_) % 4] for id_, reply in one.items()) for one in clean_runs}
    try:
        runs = spatial_tasks("table", tmp_path / "out", "--json")["runs"]
    except CommandError as refusal:
        assert "folder of its own" in str(refusal)
    else:
        whole = {round(one["score"] * SIZE) for one in runs if one["complete"] and not one["unread"]}
        assert whole and whole <= scores
