from pathlib import Path

from reference import page, schema

for _module in (page, schema):
    (Path(__file__).parent.parent / _module.PATH).write_text(_module.text(), encoding="utf-8")
    print(f"Wrote {_module.PATH}")
