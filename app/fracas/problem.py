"""An error as clients see it."""

from pydantic import BaseModel, Field

from fracas.errors import FracasError

PROBLEM_PREFIX = "urn:fracas:problem:"


class Problem(BaseModel):
    """RFC 9457."""

    type: str = Field(examples=[f"{PROBLEM_PREFIX}empty-file"])
    title: str = Field(examples=["Empty file"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["The file is empty. Check that it was copied or uploaded in full."])
    retryable: bool = Field(description="Whether the same request may succeed later.")

    @classmethod
    def named(cls, code: str, status: int, detail: str, retryable: bool = False) -> "Problem":
        title = code.replace("-", " ").capitalize()
        detail = detail.encode(errors="replace").decode()  # it may quote half a surrogate pair
        return cls(type=PROBLEM_PREFIX + code, title=title, status=status, detail=detail, retryable=retryable)

    @classmethod
    def of(cls, error: FracasError) -> "Problem":
        return cls.named(error.code, error.status, str(error), error.retryable)
