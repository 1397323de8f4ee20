"""A loopback Hub that takes commits and pull requests, and serves what `datasets` asks for."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qs

from support.hub import Hub, blob_id
from support.servers import Response, as_json

TOKEN = "hf_" + "0123456789" * 3


@dataclass
class Repo:
    private: bool = False
    commits: dict = field(default_factory=lambda: {"0" * 40: {}})
    refs: dict = field(default_factory=lambda: {"main": "0" * 40})
    titles: list = field(default_factory=list)  # Of the pull requests.

    def files(self, revision="main"):
        return self.commits[self.refs.get(revision, revision)]

    def add(self, files, onto="main", ref=None):
        sha = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[sha] = self.files(onto) | files
        self.refs[ref or onto] = sha
        return sha


class WritableHub(Hub):
    def __init__(self):
        super().__init__()
        self.repos = {}  # ("datasets" or "models", name) -> Repo
        self.before_commit = lambda repo: None

    def _route(self, request):
        is_owner = request.headers.get("Authorization") == f"Bearer {TOKEN}"
        if request.command == "POST" and not is_owner and "paths-info" not in request.route:
            return as_json({"error": "Invalid credentials"}, 401)
        if request.route in ("/api/whoami-v2", "/api/validate-yaml"):
            return as_json({"name": "me"})
        if request.route == "/api/repos/create":
            asked = json.loads(request.body)
            key = ("datasets", f"{asked['organization']}/{asked['name']}")
            status = 409 if key in self.repos else 200
            self.repos.setdefault(key, Repo(asked.get("private") or asked.get("visibility") == "private"))
            return as_json({"url": f"{self.url}/datasets/{key[1]}"}, status)
        match = re.fullmatch(
            r"(?:/api)?(?:/(datasets|models))?/([^/]+/[^/]+)(?:/([\w-]+)(?:/(refs/pr/\d+|[^/]+))?/?(.*))?",
            request.route,
        )
        repo = match and self.repos.get((match[1] or "models", match[2]))
        if not repo or (repo.private and not is_owner):
            return Response(404, headers={"X-Error-Code": "RepoNotFound"})
        action = getattr(self, "_" + (match[3] or "revision").replace("-", "_").replace("resolve", "file"))
        return action(request, repo, match[2], match[4] or "main", match[5])

    def _revision(self, request, repo, name, revision, _):
        siblings = [{"rfilename": path, "size": len(data)} for path, data in repo.files(revision).items()]
        return as_json(
            {"id": name, "sha": repo.refs.get(revision, revision), "private": repo.private, "siblings": siblings}
        )

    def _entries(self, repo, revision):
        files = repo.files(revision)
        folders = {path[:at] for path in files for at, mark in enumerate(path) if mark == "/"}
        listed = [{"type": "file", "path": p, "size": len(data), "oid": blob_id(data)} for p, data in files.items()]
        return listed + [{"type": "directory", "path": folder, "oid": "1" * 40} for folder in folders]

    def _tree(self, request, repo, name, revision, folder):
        below = rf"{re.escape(folder + '/') if folder else ''}" + (
            ".+" if "recursive=true" in request.path.lower() else "[^/]+"
        )
        found = [entry for entry in self._entries(repo, revision) if re.fullmatch(below, entry["path"])]
        return as_json(found) if found else Response(404, headers={"X-Error-Code": "EntryNotFound"})

    def _paths_info(self, request, repo, name, revision, _):
        paths = parse_qs(request.body.decode())["paths"]
        return as_json([entry for entry in self._entries(repo, revision) if entry["path"] in paths])

    def _file(self, request, repo, name, revision, path):
        headers = {"X-Repo-Commit": repo.refs.get(revision, revision)}
        if (data := repo.files(revision).get(path)) is None:
            return Response(404, headers=headers | {"X-Error-Code": "EntryNotFound"})
        return self._content(request, data, headers | {"ETag": f'"{blob_id(data)}"'})

    def _preupload(self, request, repo, name, revision, _):
        known = {path: {"oid": blob_id(data)} for path, data in repo.files(revision).items()}
        paths = [file["path"] for file in json.loads(request.body)["files"]]
        return as_json(
            {"files": [{"path": p, "uploadMode": "regular", "shouldIgnore": False, **known.get(p, {})} for p in paths]}
        )

    def _commit(self, request, repo, name, revision, _):
        self.before_commit(repo)
        header, *lines = (json.loads(line)["value"] for line in request.body.splitlines())
        if header.get("parentCommit") not in (None, repo.refs[revision]):
            return as_json({"error": "A commit has happened since."}, 412)
        files = {line["path"]: base64.b64decode(line["content"]) for line in lines}
        ref = url = None
        if "create_pr=1" in request.path:
            repo.titles.append(header["summary"])
            ref, url = f"refs/pr/{len(repo.titles)}", f"{self.url}/{name}/discussions/{len(repo.titles)}"
        sha = repo.add(files, revision, ref)
        return as_json({"commitUrl": f"{self.url}/{name}/commit/{sha}", "commitOid": sha, "pullRequestUrl": url})

    def _discussions(self, request, repo, name, *_):
        common = {
            "author": {"name": "me"},
            "createdAt": "2026-01-01T00:00:00.000Z",
            "status": "open",
            "isPullRequest": True,
        }
        found = [
            {"title": t, "num": n, "repo": {"name": name, "type": "model"}, **common}
            for n, t in enumerate(repo.titles, 1)
        ]
        return as_json({"count": len(found), "start": 0, "discussions": found})
