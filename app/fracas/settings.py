"""All configuration, read from FRACAS_* environment variables."""

import base64
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import (
    AnyHttpUrl,
    BeforeValidator,
    ByteSize,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from fracas.errors import SettingsError


def _split_commas(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _name_and_key(pair: str) -> tuple[str, str]:
    name, _, key = pair.partition("=")
    return name.strip(), key.strip()


def _usable_cores() -> int:
    import joblib  # unlike os.cpu_count, it honours container limits

    return joblib.cpu_count()


CommaSeparated = BeforeValidator(_split_commas)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FRACAS_", env_ignore_empty=True)

    data_dir: Path = platformdirs.user_data_path("fracas")
    cache_dir: Path = platformdirs.user_cache_path("fracas")
    database_url: str | None = Field(None, repr=False)
    storage_url: str | None = Field(None, pattern=r"^s3://[\w.-]{3,}(/|$)")
    model: str = "default"
    models_dir: Path | None = None
    encoder_dir: Path | None = None
    policies: Path | None = None
    previews: Annotated[Literal["clips", "stills", "none"], BeforeValidator(str.lower)] = "clips"
    threads: PositiveInt = Field(default_factory=_usable_cores)
    log_level: Annotated[Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(str.upper)] = "INFO"

    api_keys: Annotated[list[str], NoDecode, CommaSeparated] = Field([], repr=False)
    reviewer_keys: Annotated[list[str], NoDecode, CommaSeparated] = Field([], repr=False)
    media_roots: Annotated[list[Path], NoDecode, CommaSeparated] = []
    s3_buckets: Annotated[list[str], NoDecode, CommaSeparated] = []
    allowed_hosts: Annotated[list[str], NoDecode, CommaSeparated] = []
    webhook_secret: Annotated[list[str], NoDecode, CommaSeparated] = Field([], repr=False)
    callback_url: str | None = Field(None, repr=False)
    webhook_delays: Annotated[list[NonNegativeFloat], NoDecode, CommaSeparated] = [5, 30, 300, 1800, 7200, 21600, 43200]
    download_delays: Annotated[list[NonNegativeFloat], NoDecode, CommaSeparated] = [10, 60, 600, 3600]

    max_file_size: ByteSize = ByteSize(50 * 10**9)
    max_video_hours: PositiveFloat = 12
    max_pixels: PositiveInt = 8192 * 4320
    max_queued_jobs: PositiveInt = 10_000
    min_free_disk: ByteSize = ByteSize(10**9)
    scratch_size: ByteSize | None = None
    max_analysis_memory: ByteSize = ByteSize(4 * 10**9)
    max_analysis_hours: PositiveFloat = 24
    stall_seconds: PositiveFloat = 60
    min_transfer_rate: ByteSize = Field(ByteSize(10**4), gt=0)
    retention_days: PositiveFloat | None = None

    shutdown_seconds: NonNegativeFloat = 5
    worker_timeout_seconds: PositiveFloat = 30

    @field_validator("webhook_secret")
    @classmethod
    def _check_secrets(cls, secrets: list[str]) -> list[str]:
        if any(len(base64.b64decode(secret.removeprefix("whsec_"), validate=True)) < 24 for secret in secrets):
            raise ValueError("must be whsec_ followed by at least 24 random bytes in base64")
        return secrets

    @field_validator("callback_url")
    @classmethod
    def _check_callback(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url and not info.data.get("webhook_secret"):
            raise ValueError("needs FRACAS_WEBHOOK_SECRET too, since webhooks are signed")
        return url and str(TypeAdapter(AnyHttpUrl).validate_python(url))

    @field_validator("reviewer_keys")
    @classmethod
    def _check_reviewers(cls, pairs: list[str], info: ValidationInfo) -> list[str]:
        api_keys = info.data.get("api_keys", [])
        if not all(name and key.strip("=") for name, key in map(_name_and_key, pairs)):
            raise ValueError("must be name=key pairs")
        if pairs and not api_keys:
            raise ValueError("needs FRACAS_API_KEYS too, since without those every caller may do everything")
        if len({key for _, key in map(_name_and_key, pairs)} - set(api_keys)) < len(pairs):
            raise ValueError("each key must differ from every other, FRACAS_API_KEYS included")
        return pairs

    @property
    def reviewers(self) -> dict[str, str]:
        """Each reviewer's name, by key."""
        return {key: name for name, key in map(_name_and_key, self.reviewer_keys)}


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = (f"FRACAS_{str(problem['loc'][0]).upper()}: {problem['msg']}" for problem in error.errors())
        raise SettingsError("; ".join(problems)) from None
