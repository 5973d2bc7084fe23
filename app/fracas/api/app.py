"""The web application."""

from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from fracas.api import problems
from fracas.api.access import AccessControl
from fracas.api.bodies import BodyLimit
from fracas.api.observation import Observation
from fracas.api.parameters import refuse_unknown_parameters
from fracas.api.routes import analyze, caller, desks, jobs, operations, previews, review, titles
from fracas.api.service import Service

STATIC = Path(__file__).with_name("static")
PAGE_POLICY = "default-src 'self'; img-src 'self' blob:; media-src blob:; base-uri 'none'; frame-ancestors 'none'"


def create_app(service: Service, *, api: bool) -> FastAPI:
    """Without `api`, only what a worker serves."""
    app = FastAPI(
        title="Fracas",
        version=version("fracas"),
        summary="Ranks the shots of a video by how likely each is to be violent.",
        responses=problems.DOCUMENTED,
        openapi_url="/openapi.json" if api else None,
        redoc_url=None,
    )
    app.state.service = service
    problems.answer_with_problems(app)
    app.add_middleware(BodyLimit, settings=service.settings)
    app.add_middleware(AccessControl, settings=service.settings)
    app.add_middleware(Observation)
    if api:
        for routes in (analyze, jobs, titles, review, desks, previews, caller):
            app.include_router(routes.router, dependencies=[Depends(refuse_unknown_parameters)])
        app.mount("/static", StaticFiles(directory=STATIC))

        @app.get("/", include_in_schema=False)
        def page() -> Response:
            return FileResponse(STATIC / "index.html", headers={"Content-Security-Policy": PAGE_POLICY})

    app.include_router(operations.router)
    if api:
        document = app.openapi()
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"key": []}, {}]
    return app
