"""What a key may do."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from fracas.api.service import Running

router = APIRouter(tags=["operations"])


class CallerInfo(BaseModel):
    name: str = Field(description="As verdicts record it.")
    reviews_only: bool
    max_file_size: int = Field(description="Of an upload, in bytes.")


@router.get("/v1/caller")
async def get_caller(request: Request, service: Running) -> CallerInfo:
    return CallerInfo(**vars(request.scope["caller"]), max_file_size=service.settings.max_file_size)
