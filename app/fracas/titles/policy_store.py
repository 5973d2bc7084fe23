"""The policies in force. They are in the database, so that all processes decide alike even while they restart."""

from functools import lru_cache

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.storage.storage import Storage
from fracas.storage.tables import PoliciesRow
from fracas.titles.policies import POLICIES, Policies, load_policies


def adopt_policies(storage: Storage, *, replace: bool) -> None:
    """Puts this process's own in force: in place of any others, or only if there are none."""
    content = POLICIES.dump_json(load_policies(storage.settings)).decode()
    with storage.database.writing() as session:
        row = session.scalars(sa.select(PoliciesRow).with_for_update()).one()
        if row.content != content and (replace or row.content is None):
            row.content, row.revision = content, row.revision + 1


def policies_in_force(session: Session) -> tuple[int, Policies]:
    """With their revision."""
    revision, content = session.execute(sa.select(PoliciesRow.revision, PoliciesRow.content)).one()
    return revision, _parse(content)


@lru_cache(2)
def _parse(content: str) -> Policies:
    return POLICIES.validate_json(content)
