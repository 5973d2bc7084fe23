"""Models, probes and metrics. Workers serve these too."""

import math

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from fracas.analysis.report import ModelInfo
from fracas.api.service import Running
from fracas.errors import UnavailableError
from fracas.jobs.database import schema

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
    """The models are loaded (the port opens only then), the database answers, and the process is not stopping."""
    if service.stop_by < math.inf:
        raise UnavailableError("The service is shutting down.")
    service.store.database.rows(schema.select())
    return {"status": "ready"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics() -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
