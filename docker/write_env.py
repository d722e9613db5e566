"""Write the .env file that docker-compose.yaml reads. `make .env` runs this, with no packages."""

import base64
import json
import os
import secrets
import sys
from pathlib import Path

SECRET_BYTES = 32
SECRETS = (
    "ADMIN_PASSWORD",
    "POSTGRES_PASSWORD",
    "AIRFLOW_DB_PASSWORD",
    "TEXTKNN_DB_PASSWORD",
    "API_KEY",
    "JWT_SECRET",
    "SPARK_SECRET",
    "SERVE_TOKEN",
)
OWNER_ONLY_UMASK = 0o077


def main() -> None:
    values = {name: secrets.token_hex(SECRET_BYTES) for name in SECRETS}
    values["FERNET_KEY"] = base64.urlsafe_b64encode(secrets.token_bytes(SECRET_BYTES)).decode()
    if sources := os.environ.get("SOURCES"):
        folder = Path(sources).expanduser().absolute()
        if not folder.is_dir():
            sys.exit(f"SOURCES: {folder} is not a folder")
        # Compose reads JSON's quoting, but would expand a lone $ as a variable.
        values["SOURCES"] = json.dumps(str(folder), ensure_ascii=False).replace("$", "$$")
    os.umask(OWNER_ONLY_UMASK)
    lines = (f"{name}={value}\n" for name, value in values.items())
    Path(".env").write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main()
