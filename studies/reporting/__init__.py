"""From stored answers to tables, reports and payment lists."""
