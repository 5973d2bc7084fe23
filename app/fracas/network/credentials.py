"""The parts of a URL that grant access rather than name a thing."""

import re

import httpx

SIGNATURE = re.compile(r"(?i)(x-(amz|goog|oss)-|q-)?signature|sig|hdnts|__token__|verify")
EXPIRY = re.compile(r"(?i)expires?|exp")
# S3 and its kin, CloudFront and Google, Azure's SAS, and CDNs' tokens
SIGNING = re.compile(
    rf"(?i){SIGNATURE.pattern[4:]}|{EXPIRY.pattern[4:]}|x-(amz|goog|oss)-.*|q-(sign|key)-.*|q-ak"
    r"|(aws|oss)accesskeyid|googleaccessid|security-token|policy|key-?(pair-id|name)"
    r"|s(e|t|p|v|r|s|i|rt|pr|ip|k(oid|tid|t|e|s|v))|token|md5|hmac"
)


def without_signature(text: str) -> str:
    """The same for a presigned URL however often it is signed again. A lone `token` may name the file, so it stays."""
    url = httpx.URL(text)
    if not any(SIGNATURE.fullmatch(name) or EXPIRY.fullmatch(name) for name in url.params):
        return text
    kept = sorted(pair for pair in url.params.multi_items() if not SIGNING.fullmatch(pair[0]))
    return str(url.copy_with(params=tuple(kept)))


def may_hold_credentials(text: str) -> bool:
    url = httpx.URL(text)
    return bool(url.query or url.userinfo or re.search(r"[=~]", url.path))  # CDNs put tokens in paths too
