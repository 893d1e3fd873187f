import re

# Up to the last @, since people type passwords that hold one.
IN_AUTHORITY = re.compile(r"(://[^:/@\s]*):.*@")
IN_QUERY = re.compile(r"(?<=[?&])\w*password\\?=[^&\s'\"]*&?", re.IGNORECASE)


def without_password(text: str) -> str:
    """`text` with the password cut from the URL in it. The URL still works, given PGPASSWORD or ~/.pgpass."""
    return IN_QUERY.sub("", IN_AUTHORITY.sub(r"\1@", text))
