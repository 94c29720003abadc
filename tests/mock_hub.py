"""A Hugging Face Hub on loopback, for the real clients: models, data sets and Spaces; uploads and ranged downloads.

Take the `hub` fixture. While it lasts, this process and its children talk to the mock, with empty caches:

    hub.add("me/pairs", {"hin.zip": path, "README.md": "text"}, repo_type="dataset")
    load_dataset("me/pairs", streaming=True)
    hub.repo("me/model").files, hub.requests, hub.bytes_served
"""

import base64
import hashlib
import json
import re
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
import yaml

TOKEN, USER = "hf_mocktoken", "me"
_LFS_SUFFIXES = (".safetensors", ".parquet", ".zip", ".png")
_NAME = r"(?P<name>[^/]+/[^/]+)"
_API = rf"/api/(?P<kind>model|dataset|space)s/{_NAME}"
_WEB = rf"/(?:(?P<kind>dataset|space)s/)?{_NAME}"


@dataclass
class Repo:
    url: str
    private: bool
    settings: dict = field(default_factory=dict)  # what the request that created it asked for
    commits: dict = field(default_factory=dict)  # sha -> {path: bytes}, oldest first; the first is the Hub's own

    @property
    def head(self):
        return next(reversed(self.commits))

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, files):
        contents = [(path, _oid(data)) for path, data in sorted(files.items())]
        self.commits[_oid(repr((list(self.commits), contents)).encode())] = files


class _Refusal(Exception):
    def __init__(self, status, message, code=""):
        self.answer = status, {"error": message}, {"X-Error-Code": code, "X-Error-Message": message}


class MockHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.uploads = {}, {}
        self.requests = []  # (method, path)
        self.bytes_served = 0  # of repositories' files
        self.drops_downloads = False  # hang up instead of sending a file

    def repo(self, repo_id, repo_type="model"):
        return self.repos[repo_type, repo_id]

    def add(self, repo_id, files=None, repo_type="model", private=False):
        """Create a repository or commit to it. `files` is a folder, or maps paths to bytes, text or a `Path`."""
        if (repo_type, repo_id) not in self.repos:
            prefix = "" if repo_type == "model" else f"{repo_type}s/"
            self.repos[repo_type, repo_id] = Repo(f"{self.url}/{prefix}{repo_id}", private)
            self.repo(repo_id, repo_type).commit({".gitattributes": b"*.safetensors filter=lfs\n"})
        repo = self.repo(repo_id, repo_type)
        if isinstance(files, Path):
            files = {path.relative_to(files).as_posix(): path for path in files.rglob("*") if path.is_file()}
        if files:
            repo.commit(repo.files | {path: _as_bytes(content) for path, content in files.items()})
        return repo


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        url = urlsplit(self.path)
        self.query, self.body = parse_qs(url.query), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, unquote(url.path)))
        if self.server.drops_downloads and self.command == "GET" and "/resolve/" in url.path:
            self.close_connection = True
            return
        try:
            status, body, headers = self.route(url.path)
        except _Refusal as refusal:
            status, body, headers = refusal.answer
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_CONNECT = answer

    def log_message(self, *_):
        pass

    def route(self, path):
        for pattern, action in {
            "/api/whoami-v2": self.whoami,
            "/api/validate-yaml": self.validate_card,
            "/api/repos/create": self.create,
            "/uploads/(?P<oid>[0-9a-f]+)": self.receive_upload,
            rf"{_API}(?:/revision/(?P<revision>[^/]+))?": self.info,
            rf"{_API}/tree/(?P<revision>[^/]+)(?:/(?P<folder>.*))?": self.tree,
            rf"{_API}/paths-info/(?P<revision>[^/]+)": self.paths_info,
            rf"{_API}/preupload/main": self.preupload,
            rf"{_API}/commit/main": self.commit,
            rf"{_WEB}\.git/info/lfs/objects/batch": self.offer_uploads,
            rf"{_WEB}/resolve/(?P<revision>[^/]+)/(?P<path>.+)": self.download,
        }.items():
            if match := re.fullmatch(pattern, path):
                parts = {key: unquote(value) for key, value in match.groupdict().items() if value}
                if "name" in parts:
                    self.open(parts.pop("kind", "model"), parts.pop("name"), parts.pop("revision", "main"))
                result = action(**parts)
                return result if isinstance(result, tuple) else (200, result, {})
        raise _Refusal(404, "The mock Hub has no such route")

    @property
    def signed_in(self):
        return self.headers.get("Authorization") == f"Bearer {TOKEN}"

    def require_token(self):
        if not self.signed_in:
            raise _Refusal(401, "Invalid credentials in Authorization header")

    def open(self, kind, name, revision):
        self.name, self.repo = name, self.server.repos.get((kind, name))
        if self.repo is None or (self.repo.private and not self.signed_in):
            raise _Refusal(404 if self.signed_in else 401, "Repository not found", "RepoNotFound")
        self.sha = self.repo.head if revision == "main" else revision
        if self.sha not in self.repo.commits:
            raise _Refusal(404, "Invalid revision", "RevisionNotFound")
        self.files = self.repo.commits[self.sha]

    def whoami(self):
        self.require_token()
        return {"type": "user", "name": USER, "orgs": [], "auth": {"accessToken": {"role": "write"}}}

    def validate_card(self):
        header = re.match(r"---\n(.*?)\n---", json.loads(self.body)["content"], re.DOTALL)
        try:
            yaml.safe_load(header[1] if header else "")
        except yaml.YAMLError as error:
            return 400, {"errors": [{"message": str(error)}]}, {}
        return {}

    def create(self):
        self.require_token()
        asked = json.loads(self.body)
        kind, name = asked.get("type") or "model", f"{asked.get('organization') or USER}/{asked['name']}"
        if existing := self.server.repos.get((kind, name)):
            return 409, {"error": "You already created this repo", "url": existing.url}, {}
        private = asked.get("visibility") == "private" or bool(asked.get("private"))
        repo = self.server.add(name, repo_type=kind, private=private)
        repo.settings = asked
        return {"url": repo.url}

    def info(self):
        siblings = [{"rfilename": path, "size": len(data)} for path, data in self.files.items()]
        return {"id": self.name, "sha": self.sha, "private": self.repo.private, "siblings": siblings, "tags": []}

    def entries(self):
        folders = {parent.as_posix() for path in self.files for parent in Path(path).parents[:-1]}
        return [{"type": "directory", "path": path, "oid": _oid(path.encode())} for path in sorted(folders)] + [
            {"type": "file", "path": path, "size": len(data), "oid": _oid(data)} for path, data in self.files.items()
        ]

    def tree(self, folder=""):
        prefix = folder and f"{folder.rstrip('/')}/"
        if not (inside := [entry for entry in self.entries() if entry["path"].startswith(prefix)]):
            raise _Refusal(404, "Entry not found", "EntryNotFound")
        recursive = self.query.get("recursive", [""])[0].lower() == "true"
        return [entry for entry in inside if recursive or "/" not in entry["path"].removeprefix(prefix)]

    def paths_info(self):
        return [entry for entry in self.entries() if entry["path"] in parse_qs(self.body.decode())["paths"]]

    def download(self, path):
        if (data := self.files.get(path)) is None:
            status, body, headers = _Refusal(404, "Entry not found", "EntryNotFound").answer
            return status, body, headers | {"X-Repo-Commit": self.sha}
        status, headers = 200, {"X-Repo-Commit": self.sha, "Content-Type": "application/octet-stream"}
        if span := re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", "")):
            start = int(span[1]) if span[1] else max(0, len(data) - int(span[2]))
            end = min(int(span[2]) + 1, len(data)) if span[1] and span[2] else len(data)
            if start >= end:
                raise _Refusal(416, "Range not satisfiable")
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{len(data)}"
            status, data = 206, data[start:end]
        else:
            headers["ETag"] = f'"{_oid(data)}"'
        self.server.bytes_served += len(data) * (self.command == "GET")
        return status, data, headers | {"Accept-Ranges": "bytes"}

    def preupload(self):
        self.require_token()
        paths = [each["path"] for each in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith(_LFS_SUFFIXES) else "regular" for path in paths}
        return {"files": [{"path": path, "uploadMode": mode, "shouldIgnore": False} for path, mode in modes.items()]}

    def offer_uploads(self):
        self.require_token()
        objects = json.loads(self.body)["objects"]
        for each in objects:
            each["actions"] = {"upload": {"href": f"{self.server.url}/uploads/{each['oid']}"}}
        return {"transfer": "basic", "objects": objects}

    def receive_upload(self, oid):
        if hashlib.sha256(self.body).hexdigest() != oid:
            raise _Refusal(400, "The upload does not match its hash")
        self.server.uploads[oid] = self.body
        return {}

    def commit(self):
        self.require_token()
        files = dict(self.files)
        for line in self.body.splitlines()[1:]:
            match json.loads(line):
                case {"key": "file", "value": {"path": path, "content": content}}:
                    files[path] = base64.b64decode(content)
                case {"key": "lfsFile", "value": {"path": path, "oid": oid}}:
                    files[path] = self.server.uploads[oid]
                case {"key": "deletedFile", "value": {"path": path}} if path in files:
                    del files[path]
                case _:
                    raise _Refusal(400, "The mock Hub cannot apply this operation")
        self.repo.commit(files)
        return {"commitUrl": f"{self.repo.url}/commit/{self.repo.head}", "commitOid": self.repo.head}


def _oid(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def _as_bytes(content):
    return (
        content.read_bytes() if isinstance(content, Path) else content.encode() if isinstance(content, str) else content
    )


def _redirect_clients(patch, url, home):
    """The libraries read the environment once, at import, so those that are loaded already are changed in place."""
    caches = {"HF_HOME": home, "HF_HUB_CACHE": home / "hub", "HF_DATASETS_CACHE": home / "datasets"}
    switches = {"HF_HUB_DISABLE_XET": 1, "HF_HUB_DISABLE_TELEMETRY": 1, "HF_HUB_OFFLINE": 0}
    # `datasets` also calls hosts that HF_ENDPOINT does not name. As their proxy, the mock turns those calls away.
    proxies = {"http_proxy": url, "https_proxy": url, "no_proxy": "127.0.0.1,localhost"}
    others = {"HF_ENDPOINT": url, "HF_TOKEN": TOKEN, "HF_UPDATE_DOWNLOAD_COUNTS": 0, "HF_DATASETS_OFFLINE": 0}
    for name, value in (caches | switches | proxies | others).items():
        patch.setenv(name, str(value))

    from huggingface_hub import HfFileSystem, close_session, constants, hf_api

    settings = {"ENDPOINT": url, "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}"}
    settings |= {"HF_HUB_CACHE": str(home / "hub")}
    for name, value in (settings | switches).items():
        patch.setattr(constants, name, value)
    patch.setattr(constants, "HF_URL_HOSTS", frozenset({"127.0.0.1"}), raising=False)  # older clients have none
    patch.setattr(hf_api.api, "endpoint", url)
    HfFileSystem.clear_instance_cache()
    close_session()
    if config := sys.modules.get("datasets.config"):
        settings = {"HF_ENDPOINT": url, "HUB_DATASETS_URL": url + "/datasets/{repo_id}/resolve/{revision}/{path}"}
        settings |= {"HF_DATASETS_CACHE": home / "datasets", "DOWNLOADED_DATASETS_PATH": home / "downloads"}
        settings |= {"EXTRACTED_DATASETS_PATH": home / "extracted"}
        settings |= dict.fromkeys(["HF_HUB_OFFLINE", "HF_UPDATE_DOWNLOAD_COUNTS", "USE_PARQUET_EXPORT"], False)
        for name, value in settings.items():
            patch.setattr(config, name, value)
    if module := sys.modules.get("transformers.utils.hub"):
        patch.setattr(module, "_hf_api", None)


@contextmanager
def running_hub(home):
    """A new, empty Hub that every client uses meanwhile, with its caches under `home`. For wider-scoped fixtures."""
    with MockHub() as server, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        _redirect_clients(patch, server.url, Path(home))
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def hub(tmp_path_factory):
    with running_hub(tmp_path_factory.mktemp("hf-home")) as server:
        yield server
