"""The calls to the Hub, or in a dry run to a folder."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, get_token
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, LocalEntryNotFoundError

from spatial_tasks.data import http, hub
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.files import storage
from spatial_tasks.publish import cards
from spatial_tasks.publish.results import Publication

_CARD = "README.md"
_ATTEMPTS = 5
RepositoryFiles = dict[str, bytes]


class Publisher:
    def __init__(self, publication: Publication, repo: str, model_repo: str | None) -> None:
        for flag, name in (("--repo", repo), ("--pull-request", model_repo or repo)):
            if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII):
                raise SpatialTasksError(f"{flag} is {name!r}. Give a name of the form OWNER/NAME.")
        self._publication, self._repo, self._model_repo = publication, repo, model_repo
        self._api = hub.api()
        # Never the endpoint's address, which may be a mirror that only the user's network has.
        self._link = f"https://huggingface.co/datasets/{repo}/tree/main/{publication.folder}"

    def dry_run(self, folder: Path) -> dict[str, Any]:
        """Write the files to a folder, with no request.

        A card that is already there is added to, as the Hub's would be.
        """
        places = {"dataset": self._dataset_files}
        if self._model_repo:
            places["model"] = self._model_files
        written = []
        try:
            for place, build in places.items():
                card = folder / place / _CARD
                for name, data in build(card.read_bytes().decode() if card.is_file() else None).items():
                    path = folder / place / name
                    storage.write_whole(path, data)
                    written.append(str(path))
        except OSError as error:
            raise SpatialTasksError(f"Cannot write to {folder}: {error.strerror}. Give --output another.") from error
        return self._result(written=written)

    def publish(self, *, public: bool) -> dict[str, Any]:
        with _explained(f"publish to {self._repo}"):
            if not get_token():
                raise SpatialTasksError(
                    "There is no Hub token. Set HF_TOKEN to one that may write, or run: hf auth login"
                )
            self._api.create_repo(self._repo, repo_type="dataset", private=not public, exist_ok=True)
            private = self._api.repo_info(self._repo, repo_type="dataset").private
            if not (private or public):
                raise SpatialTasksError(
                    f"{self._repo} exists and is public. Add --public, or name another with --repo."
                )
            changed = self._commit(self._repo, "dataset", self._dataset_files) is not None
        url = f"{self._api.endpoint}/datasets/{self._repo}/tree/main/{self._publication.folder}"
        result = self._result(url=url, private=private, changed=changed)
        if self._model_repo:
            with _explained(f"open a pull request on {self._model_repo} (the results are in {self._repo})"):
                result["pull_request"] = self._pull_request(self._model_repo)
        if result.get("pull_request") and private:
            warn(f"the pull request links to {self._repo}, which is private. Make it public to show the evidence.")
        return result

    def _result(self, **more: Any) -> dict[str, Any]:
        return {"model": self._publication.model, "task": self._publication.task, "repo": self._repo, **more}

    def _dataset_files(self, card: str | None) -> RepositoryFiles:
        return self._publication.files() | {_CARD: cards.dataset_card(card, self._publication).encode()}

    def _model_files(self, card: str | None) -> RepositoryFiles:
        where = {"results_repo": self._repo, "url": self._link}
        return {
            _CARD: cards.model_card(card, self._publication, model_repo=self._model_repo or "", **where).encode(),
            f".eval_results/{self._publication.task}.spatial-tasks.yaml": cards.eval_results(
                self._publication, **where
            ).encode(),
        }

    def _pull_request(self, repo: str) -> str | None:
        """Open a pull request, or add to the user's open one, since separate ones would conflict in the card."""
        title = "Add spatial-reasoning results"
        mine = {"author": self._api.whoami()["name"], "discussion_type": "pull_request", "discussion_status": "open"}
        earlier = next((found for found in self._api.get_repo_discussions(repo, **mine) if found.title == title), None)
        if earlier:
            self._commit(repo, "model", self._model_files, revision=earlier.git_reference)
            return str(earlier.url)
        commit = self._commit(repo, "model", self._model_files, title=title, create_pr=True)
        return commit.pr_url if commit else None

    def _commit(
        self,
        repo: str,
        kind: str,
        build: Callable[[str | None], RepositoryFiles],
        *,
        title: str = "",
        revision: str | None = None,
        create_pr: bool = False,
    ) -> Any:
        """Commit the files, or return None if nothing changes. If another job edits the card meanwhile, start again."""
        for attempt in range(1, _ATTEMPTS + 1):
            parent = self._api.repo_info(repo, repo_type=kind, revision=revision).sha
            files = build(self._card(repo, kind, parent))
            try:
                commit = self._api.create_commit(
                    repo,
                    [CommitOperationAdd(name, data) for name, data in files.items()],
                    repo_type=kind,
                    commit_message=title or f"Add {self._publication.task} results for {self._publication.model}",
                    revision=revision,
                    create_pr=create_pr,
                    parent_commit=parent,
                )
            except HfHubHTTPError as error:
                if attempt == _ATTEMPTS or http.fetch_error(error).status not in (409, 412):
                    raise
            else:
                return None if commit.oid == parent else commit
        return None

    def _card(self, repo: str, kind: str, commit: str | None) -> str | None:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                path = self._api.hf_hub_download(repo, _CARD, repo_type=kind, revision=commit, cache_dir=scratch)
            except LocalEntryNotFoundError:  # The Hub did not answer, which must not pass for having no card.
                raise
            except EntryNotFoundError:
                return None
            return Path(path).read_bytes().decode()


@contextmanager
def _explained(action: str) -> Iterator[None]:
    try:
        with http.requesting():
            yield
    except http.FetchError as error:
        if error.status in (401, 403, 404):
            remedy = "Check the name, and that HF_TOKEN may write there"
        else:
            remedy = "Run again once that is mended: nothing will be duplicated"
        raise SpatialTasksError(f"Cannot {action}: {error}. {remedy}.") from error
