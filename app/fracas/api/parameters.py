"""A misspelt parameter is refused: passed over, it would give less than was asked for without a word."""

from collections import Counter
from collections.abc import Collection, Iterable

from fastapi import Request

from fracas.errors import InvalidRequestError


def check_names(given: Iterable[str], known: Collection[str], kind: str) -> None:
    for name, count in Counter(given).items():
        if name not in known:
            choices = f"This call takes {', '.join(known)}." if known else "This call takes none."
            raise InvalidRequestError(f"{name[:100]}: there is no such {kind}. {choices}")
        if count > 1:
            raise InvalidRequestError(f"{name}: this {kind} is given {count} times. Give it once.")


async def refuse_unknown_parameters(request: Request) -> None:
    method = "get" if request.method == "HEAD" else request.method.lower()
    operation = request.app.openapi()["paths"][request.scope["route"].path][method]
    known = [parameter["name"] for parameter in operation.get("parameters", []) if parameter["in"] == "query"]
    check_names((name for name, _ in request.query_params.multi_items()), known, "query parameter")
