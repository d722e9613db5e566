"""The token that clients of `textknn serve` must send."""

from pathlib import Path

from textknn.errors import InputError
from textknn.installation.private import private_folder, secret
from textknn.settings.site import SiteSettings, home


def token_file() -> Path:
    return home() / "serve.token"


def serve_token(site: SiteSettings) -> str:
    """The setting, or else a token that is generated once and kept for its owner."""
    if site.serve_token:
        return site.serve_token
    private_folder(home())
    if token := secret(token_file()):
        return token
    raise InputError(f"{token_file()} is empty. Delete it, and a new token is generated.")


def where_the_token_is(site: SiteSettings) -> str:
    """A line for the user. It never holds the token, since a server's output is often kept."""
    return f"Token: {'the setting serve_token' if site.serve_token else f'in {token_file()}'}"
