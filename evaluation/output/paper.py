"""Tables 1, 7 and 8 of the PrivacyGAN paper, in its layout, to set beside it."""

from evaluation import Row, Tables
from evaluation.output.layout import (
    EMPTY,
    Sheet,
    format_cell,
    format_label,
    list_notes,
    mark_simulated,
    pivot,
    select,
)

CONTEXTS = {"protected_query": "m.i.", "original_query": "o.i."}


def lay_out_paper(tables: Tables, level: float) -> dict[str, list[Sheet]]:
    recognizers = dict.fromkeys(row["recognizer"] for row in tables["recall"])
    return {
        "paper_table_1": [lay_out_recall(tables, name, level) for name in recognizers],
        "paper_table_7": [lay_out_preference(tables, level)] if tables["preference"] else [],
        "paper_table_8": [lay_out_hits(tables, level)] if tables["identification"] else [],
    }


def lay_out_recall(tables: Tables, recognizer: str, level: float) -> Sheet:
    labels = {"recognizer": recognizer, "protocol": "mate"}
    rows = select(tables["percentage"], context="protected_query", **labels)
    rows += sorted(select(tables["recall"], **labels), key=lambda row: row["k"])

    def name(row: Row) -> tuple[str]:
        return (f"Recall@{row['k']}: {CONTEXTS[row['context']]}" if "k" in row else "Percentage",)

    heads, lines = pivot(rows, name, lambda row: row["condition"])
    title = f"Tested with {format_label(rows[0], 'recognizer')}, under the mate protocol"
    notes = ["The query is the modified (m.i.) or the original image (o.i.)."]
    body = [[*key, *cells] for key, cells in lines.items()]
    return Sheet(
        "paper_table_1", title, ["Metric", *heads], body, 1, notes + list_notes(rows, level)
    )


def format_binomial(row: Row) -> str:
    return format_cell(row | {"low": row["binomial_low"], "high": row["binomial_high"]})


def lay_out_preference(tables: Tables, level: float) -> Sheet:
    recalls = select(tables["transfer_recall"], protocol="mate", context="protected_query")
    recall = {row["condition"]: format_cell(row | {"low": None}) for row in recalls}
    rows = tables["preference"]
    body = [
        [
            row["a"],
            row["b"],
            " / ".join(recall.get(row[side], EMPTY) for side in "ab"),
            format_cell(row),
            format_binomial(row),
        ]
        for row in rows
    ]
    columns = ["Method 1", "Method 2", "Transfer recall", "Method 1 preferred", "If binomial"]
    title = mark_simulated("Avatar preference, beside transfer recall (mate)", rows)
    return Sheet("paper_table_7", title, columns, body, 2, list_notes(rows, level))


def lay_out_hits(tables: Tables, level: float) -> Sheet:
    rows = select(tables["identification"], measure="hit_rate")
    body = [[row["condition"], format_cell(row), format_binomial(row)] for row in rows]
    title = mark_simulated("Recognized as the same person", rows)
    columns = ["Model", "Hit rate", "If binomial"]
    return Sheet("paper_table_8", title, columns, body, 1, list_notes(rows, level))
