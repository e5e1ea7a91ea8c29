from pathlib import Path

SHIPPED_PHOTOS = Path(__file__).parent / "data" / "orl"
