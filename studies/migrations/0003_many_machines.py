from pathlib import Path
from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import studies.fields


def name_file(path: Path) -> str:
    """A file of the data folder is named from there, so that the folder can move."""
    for place, part in enumerate(path.parts):
        if part == "studies" and path.parts[place + 2 : place + 3] == ("protected",):
            return "/".join(path.parts[place:])
    inside = path.is_relative_to(settings.HOME / "photosets")
    return path.relative_to(settings.HOME).as_posix() if inside else str(path)


def move_versions(apps: Any, editor: Any) -> None:
    """Each photo's figures leave the measurement's tables, which every page has to parse."""
    version, alias = apps.get_model("studies", "Version"), editor.connection.alias
    for measurement in apps.get_model("studies", "Measurement").objects.using(alias).iterator(1):
        version.objects.using(alias).bulk_create(
            version(
                study_id=measurement.pk,
                file=name_file(Path(row.pop("file"))),
                **{key: row.pop(key) for key in ("person", "photo", "condition")},
                figures=row,
            )
            for row in measurement.tables.pop("photos", [])
        )
        measurement.save()


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0002_console"),
    ]

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField()),
                ("recipe", studies.fields.DocumentField()),
                ("files", studies.fields.DocumentField()),
                ("starts", models.PositiveSmallIntegerField(default=0)),
                ("done", models.BooleanField(default=False)),
                ("problems", studies.fields.DocumentField(default=dict)),
            ],
        ),
        migrations.AlterField(
            model_name="job",
            name="options",
            field=studies.fields.DocumentField(default=dict),
        ),
        migrations.AlterField(
            model_name="measurement",
            name="attributes",
            field=studies.fields.DocumentField(default=dict),
        ),
        migrations.AlterField(
            model_name="measurement",
            name="problems",
            field=studies.fields.DocumentField(),
        ),
        migrations.AlterField(
            model_name="measurement",
            name="provenance",
            field=studies.fields.DocumentField(),
        ),
        migrations.AlterField(
            model_name="measurement",
            name="tables",
            field=studies.fields.DocumentField(),
        ),
        migrations.AlterField(
            model_name="photoset",
            name="attributes",
            field=studies.fields.DocumentField(default=dict),
        ),
        migrations.AlterField(
            model_name="picture",
            name="file",
            field=models.CharField(max_length=255),
        ),
        migrations.AlterField(
            model_name="rater",
            name="screening",
            field=studies.fields.DocumentField(default=list),
        ),
        migrations.AlterField(
            model_name="snapshot",
            name="live",
            field=studies.fields.DocumentField(),
        ),
        migrations.AlterField(
            model_name="snapshot",
            name="raters",
            field=studies.fields.DocumentField(),
        ),
        migrations.AlterField(
            model_name="study",
            name="design",
            field=studies.fields.DocumentField(),
        ),
        migrations.AlterField(
            model_name="study",
            name="settings",
            field=studies.fields.DocumentField(),
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("person", models.CharField(max_length=255)),
                ("photo", models.CharField(max_length=1024)),
                ("condition", models.CharField(max_length=200)),
                ("file", models.TextField()),
                ("figures", studies.fields.DocumentField()),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["study", "photo"], name="versions_of_photo")],
            },
        ),
        migrations.RunPython(move_versions),
    ]
