"""The state of each site, and the parts that sets of links share."""

import sqlalchemy as sa
from alembic.operations import Operations

from .replay import replay_all_jobs


def upgrade(op: Operations) -> None:
    op.create_table(
        "blob_parts",
        sa.Column("job_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("part", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("job_id", "digest", "part", name=op.f("pk_blob_parts")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "link_set_parts",
        sa.Column("job_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("part", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("link_set", sa.Integer(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("job_id", "part", "link_set", name=op.f("pk_link_set_parts")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("link_set_parts", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_link_set_parts_job_id_link_set"), ["job_id", "link_set"], unique=False)

    op.execute("INSERT INTO link_set_parts (job_id, part, link_set) SELECT job_id, id, id FROM link_sets")

    op.create_table(
        "listed_urls",
        sa.Column("job_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("url_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("job_id", "url_id", name=op.f("pk_listed_urls")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "site_changes",
        sa.Column("job_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("url_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("job_id", "kind", "at", "url_id", name=op.f("pk_site_changes")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "site_links",
        sa.Column("job_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("url_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("internal", sa.Boolean(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("http_status", sa.Integer(), nullable=True),
        sa.Column("warned", sa.Boolean(), nullable=False),
        sa.Column("evidence", sa.Text(), nullable=True),
        sa.Column("screenshot", sa.Text(), nullable=True),
        sa.Column("category", sa.Text(), nullable=True),
        sa.Column("decision", sa.Text(), nullable=False),
        sa.Column("decision_reason", sa.Text(), nullable=False),
        sa.Column("ignore_rule", sa.Integer(), nullable=True),
        sa.Column("failing_since", sa.BigInteger(), nullable=True),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("checked_at", sa.BigInteger(), nullable=False),
        sa.Column("as_of", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=True),
        sa.Column("run", sa.Integer(), nullable=True),
        sa.Column("leads_to", sa.Text(), nullable=True),
        sa.Column("doubt", sa.Text(), nullable=True),
        sa.Column("doubted_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("job_id", "url_id", name=op.f("pk_site_links")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("site_links", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_site_links_job_id_verdict"), ["job_id", "verdict"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_site_links_job_id_warned"),
            ["job_id", "warned"],
            unique=False,
            sqlite_where=sa.text("warned = 1"),
            postgresql_where=sa.text("warned = true"),
        )

    op.create_table(
        "site_pages",
        sa.Column("job_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("url_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("depth", sa.Integer(), nullable=False),
        sa.Column("stylesheet", sa.Boolean(), nullable=False),
        sa.Column("loaded", sa.Boolean(), nullable=False),
        sa.Column("http_status", sa.Integer(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("link_set", sa.Integer(), nullable=True),
        sa.Column("places", sa.BigInteger(), nullable=True),
        sa.Column("read_at", sa.BigInteger(), nullable=True),
        sa.Column("unread_since", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("job_id", "url_id", name=op.f("pk_site_pages")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("site_pages", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_site_pages_job_id_link_set"), ["job_id", "link_set"], unique=False)

    op.create_table(
        "sites",
        sa.Column("job_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("crawl", sa.Integer(), nullable=False),
        sa.Column("crawled_at", sa.BigInteger(), nullable=True),
        sa.Column("checked_at", sa.BigInteger(), nullable=True),
        sa.Column("changes_since", sa.BigInteger(), nullable=True),
        sa.Column("outage", sa.Text(), nullable=False),
        sa.Column("down_since", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("job_id", name=op.f("pk_sites")),
    )
    with op.batch_alter_table("known_pages", schema=None) as batch_op:
        batch_op.add_column(sa.Column("shared_links", sa.JSON(), nullable=True))

    with op.batch_alter_table("scheduled_tasks", schema=None) as batch_op:
        batch_op.add_column(sa.Column("failures", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("retry_at", sa.BigInteger(), nullable=True))

    replay_all_jobs(op.get_bind())
