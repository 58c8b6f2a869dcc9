"""Who may reach the server: this machine's browser, or phones that have the secret link."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_BODY = "application/json"  # which no other site's form can send
_HEADERS = {
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",  # the secret is part of the address
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    """Refuses other sites, and with a `secret` every address that does not start with it."""

    def __init__(self, app: ASGIApp, secret: str | None) -> None:
        self._app = app
        self._secret = secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        app: ASGIApp = self._app
        if refusal and "/api/" in scope["path"]:
            app = JSONResponse({"problem": refusal}, 403)
        elif refusal:  # which a person will read
            app = PlainTextResponse(refusal, 403)
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if self._secret:
            given = scope["path"].removeprefix("/").partition("/")[0]
            if not secrets.compare_digest(given.encode(errors="replace"), self._secret.encode()):
                return "Use the link or the QR code that the server printed."
        # Another site's name can be made to point at this machine.
        elif (host.rpartition(":")[0] or host).strip("[]").lower() not in _LOOPBACK:
            return "This server answers only as localhost. For phones, start it with --lan."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "Other sites cannot use this server."
        is_read = Request(scope).method in ("GET", "HEAD")
        if not is_read and headers.get("content-type", "").partition(";")[0].strip() != _BODY:
            return "Send application/json."
        return None
