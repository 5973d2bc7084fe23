"""Models, probes and metrics. Workers serve these too."""

import math

import sqlalchemy as sa
from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from fracas.analysis.report import ModelInfo
from fracas.api.service import Running
from fracas.errors import DiskFullError, UnavailableError
from fracas.storage.tables import SchemaRow

router = APIRouter(tags=["operations"])


class ServedModel(ModelInfo):
    default: bool
    cues: list[str]


class ModelList(BaseModel):
    models: list[ServedModel]


@router.get("/v1/models")
async def list_models(service: Running) -> ModelList:
    return ModelList(
        models=[
            ServedModel(
                name=name,
                version=model.version,
                thresholds=model.thresholds,
                rates_severity=bool(model.rater),
                default=name == service.default_model,
                cues=list(model.cues),
            )
            for name, model in service.models.items()
        ]
    )


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/readyz")
def readiness(service: Running) -> dict[str, str]:
    """The models are loaded (the port opens only then), the database answers, the disk has room, and no stop is due."""
    if service.stop_by < math.inf:
        raise UnavailableError("The service is shutting down.")
    if service.storage.folder.is_full():
        raise DiskFullError("The data folder's disk is full. Delete jobs or free some space.")
    with service.storage.database.reading() as session:
        session.execute(sa.select(SchemaRow))
    return {"status": "ready"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics() -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
