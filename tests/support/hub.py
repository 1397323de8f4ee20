"""A loopback stand-in for the Hugging Face Hub, its storage servers, and GitHub's raw files."""

import hashlib
import re
from urllib.parse import parse_qs, quote, urlsplit

from support.servers import Response, Server, as_json

COMMITS_A_PAGE = 50
_ROUTE = re.compile(
    r"(?:/api|/api/resolve-cache)?/datasets/([^/]+/[^/]+)/(?:(commits|revision|paths-info|resolve)/)?([^/]+)/?(.*)"
)
_LARGE = (".zip", ".parquet", ".jpg", ".png", ".mp4")  # What the Hub's default .gitattributes keeps out of Git.


def blob_id(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def _listed(path, data):
    entry = {"type": "file", "path": path, "size": len(data), "oid": blob_id(data)}
    lfs = {"oid": hashlib.sha256(data).hexdigest(), "size": len(data), "pointerSize": 131}
    return entry | {"lfs": lfs} if path.endswith(_LARGE) else entry


class Hub(Server):
    def __init__(self):
        super().__init__()
        self.history = {}  # repo -> [(commit, {path: bytes})], newest first
        self.github = {}  # "repo/commit/path" -> bytes
        self.gated = {}  # repo -> the Hub's explanation
        self.ranges = True
        self.storage = None  # A second Hub, to which large files redirect, as on the real one.
        self.blobs = {}
        self.links_to = None  # Behind a mirror, the link to the next page of commits leads to the Hub itself.
        self.resolves_left = 3000  # What an anonymous user gets in five minutes.
        self.interfere = lambda request, response: response
        self._etags = {}

    def commit(self, repo, files, sha=None):
        commits = self.history.setdefault(repo, [])
        sha = sha or hashlib.sha1(f"{repo}{len(commits)}".encode()).hexdigest()
        commits.insert(0, (sha, files))
        for path, data in files.items():
            self._etags[sha, path] = hashlib.sha256(data).hexdigest() if path.endswith(_LARGE) else blob_id(data)
        return sha

    def respond(self, request):
        return self.interfere(request, self._route(request))

    def _route(self, request):
        if not (match := _ROUTE.fullmatch(request.route)):
            return self._stored(request)
        repo, action, revision, path = match.groups()
        if repo not in self.history:
            return Response(404, headers={"X-Error-Code": "RepoNotFound"})
        sha = self.history[repo][0][0] if revision == "main" else revision
        if (files := dict(self.history[repo]).get(sha)) is None:
            return Response(404, headers={"X-Error-Code": "RevisionNotFound"})
        if action == "commits":
            return self._commits(request, repo)
        if action == "revision":
            siblings = [{"rfilename": name, "size": len(data)} for name, data in files.items()]
            size = sum(map(len, files.values()))
            return as_json({"id": repo, "sha": sha, "usedStorage": size, "siblings": siblings})
        if action == "paths-info":
            found = [path for path in parse_qs(request.body.decode())["paths"] if path in files]
            return as_json([_listed(path, files[path]) for path in found])
        return self._resolve(request, repo, sha, path, files.get(path), is_redirected=not action)

    def _commits(self, request, repo):
        page = int(parse_qs(urlsplit(request.path).query).get("p", [0])[0])
        details = {"authors": [], "date": "2026-01-01T00:00:00.000Z", "title": "Update", "message": ""}
        rest = self.history[repo][page * COMMITS_A_PAGE :]
        response = as_json([{"id": sha, **details} for sha, _ in rest[:COMMITS_A_PAGE]])
        if len(rest) > COMMITS_A_PAGE:
            response.headers["Link"] = f'<{self.links_to or self.url}{request.route}?p={page + 1}>; rel="next"'
        return response

    def _resolve(self, request, repo, sha, path, data, is_redirected):
        self.resolves_left -= not is_redirected
        if self.resolves_left < 0:
            return Response(429, headers={"RateLimit": '"resolvers";r=0;t=299'})
        if repo in self.gated:
            return Response(403, headers={"X-Error-Code": "GatedRepo", "X-Error-Message": self.gated[repo]})
        if data is None:
            return Response(404, headers={"X-Error-Code": "EntryNotFound", "X-Repo-Commit": sha})
        etag, commit = self._etags[sha, path], {"X-Repo-Commit": sha}
        if not path.endswith(_LARGE) and not is_redirected:
            return Response(
                307, headers={"Location": f"/api/resolve-cache/datasets/{repo}/{sha}/{quote(path)}", **commit}
            )
        if path.endswith(_LARGE) and self.storage:
            self.storage.blobs[f"/{etag}"] = data
            address = f"{self.storage.url}/{etag}?signed={request.headers.get('Range', 'any')}"
            linked = {"X-Linked-Etag": f'"{etag}"', "X-Linked-Size": len(data)}
            return Response(302, headers={"Location": address, **commit, **linked})
        return self._content(request, data, {"ETag": f'"{etag}"', **commit})

    def _stored(self, request):
        """A storage address is signed for GET, and for the range that it was resolved with, if there was one."""
        signed = parse_qs(urlsplit(request.path).query).get("signed")
        if signed and (request.command != "GET" or signed[0] not in ("any", request.headers.get("Range"))):
            return Response(403, b"Auth failed: invalid range")
        data = self.blobs.get(request.route, self.github.get(request.route.removeprefix("/github/")))
        return Response(404) if data is None else self._content(request, data, {"ETag": f'"{"0" * 64}"'})

    def _content(self, request, data, headers):
        match = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", ""))
        if not match or not self.ranges:
            return Response(200, data, headers)
        start, last = int(match[1]), min(int(match[2] or len(data)), len(data) - 1)
        return Response(206, data[start : last + 1], {**headers, "Content-Range": f"bytes {start}-{last}/{len(data)}"})
