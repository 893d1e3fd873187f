"""As much of W&B's server as its client needs. It keeps what it is sent, and fails on request."""

import gzip
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = (gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body).decode(errors="replace")
        server.requests.append((self.path, body))
        status = server.failure if re.search(server.failing, self.path + body) else 200
        if status == "silence":
            server.closing.wait()
            return
        content = {"data": server.graphql(**json.loads(body))} if status == 200 and self.path == "/graphql" else {}
        reply = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *arguments):
        pass


class MockWandb(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.runs, self.views = [], {}, []
        self.failure, self.failing = 200, ""  # a status or "silence", and a pattern for the requests that get it
        self.closing = threading.Event()

    def handle_error(self, request, address):
        """A client that gives up closes its connection."""

    def graphql(self, query, variables=None, **rest):
        if "upsertBucket" in query:
            run = self.runs.setdefault(variables.get("name") or variables["id"], {})
            run.update({key: value for key, value in variables.items() if value})
            project = {"id": "1", "name": run["project"], "entity": {"id": "1", "name": run.get("entity", "me")}}
            bucket = {"id": run["name"], "name": run["name"], "displayName": run.get("displayName"), "project": project}
            return {"upsertBucket": {"bucket": bucket, "inserted": True}}
        if "createRunFiles" in query:
            files = [{"name": name, "uploadUrl": f"{self.url}/upload/{name}"} for name in variables["files"]]
            return {"createRunFiles": {"runID": "1", "uploadHeaders": [], "files": files}}
        if "upsertView" in query:
            self.views.append(variables)
            return {"upsertView": {"view": {"id": "1", "name": variables["name"]}, "inserted": True}}
        if "viewer" in query:
            viewer = {"id": "1", "entity": "me", "username": "me", "flags": '{"code_saving_enabled": true}'}
            return {"viewer": viewer | {"teams": {"edges": []}}}
        return {}

    def uploads(self):
        return {path.removeprefix("/upload/"): body for path, body in self.requests if path.startswith("/upload/")}
