from pathlib import Path

from tools.write_reference import page, schema

for _module in (page, schema):
    (Path(__file__).parents[2] / _module.PATH).write_text(_module.text(), encoding="utf-8")
    print(f"Wrote {_module.PATH}")
