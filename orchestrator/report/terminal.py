def run_summary(results):
    return [
        f"{r.system} {r.split} {r.metric} {r.value:.2f}"
        for r in results.rows
        if r.metric in ("ned", "bleu", "wer", "ned_lc")
    ]
