"""The parts of a URL that grant access rather than name a thing."""

import re
from urllib.parse import quote

import httpx

from fracas.network.buckets import is_s3

# The parameter that tells each scheme, and all those that it signs with. The first that fits is taken.
SCHEMES = {
    r"x-(amz|goog|oss)-signature": r"x-(amz|goog|oss)-.*",
    r"q-signature": r"q-(sign|key)-.*|q-ak",
    r"sv": r"sig|s(e|t|p|v|r|s|i|rt|pr|ip|k(oid|tid|t|e|s|v))",  # Azure's SAS
    r"signature": r"expires|policy|key-?(pair-id|name)|(aws|oss)accesskeyid|googleaccessid|(x-amz-)?security-token",
    r"sig|hdnts|hdnea|__token__|verify|auth_key": r"expires?|exp",
}


def without_signature(text: str) -> str:
    """The same for a presigned URL however often it is signed again. A `token` may name the file, so it stays."""
    if is_s3(text):
        return text
    url = httpx.URL(text)
    for sign, others in SCHEMES.items():
        if any(re.fullmatch(sign, name.lower()) for name in url.params):
            kept = (pair for pair in url.params.multi_items() if not re.fullmatch(f"{sign}|{others}", pair[0].lower()))
            return str(url.copy_with(params=tuple(sorted(kept))))
    return text


def may_hold_credentials(text: str) -> bool:
    if is_s3(text):
        return False
    url = httpx.URL(text)
    return bool(url.query or url.userinfo or re.search(r"[=~]", url.path))  # CDNs put tokens in paths too


def without_credentials(text: str) -> str:
    """For people to read: no password, no query, and no part of the path that may be a token."""
    if is_s3(text):
        return text
    url = httpx.URL(text)
    path = re.sub(r"[^/]*[=~].*?(?=/[^/=~]*$|$)", "…", url.path)
    return f"{url.scheme}://{url.netloc.decode()}{quote(path, safe='/').replace(quote('…'), '…')}"
