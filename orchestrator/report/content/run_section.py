"""Everything that the report says of any run."""

from orchestrator.report.analysis.by_language import ByLanguage
from orchestrator.report.analysis.contests import contests, deciding
from orchestrator.report.analysis.explain import explain
from orchestrator.report.analysis.measurements import MeasuredRun
from orchestrator.report.analysis.output_signs import output_signs, samples, signs_table
from orchestrator.report.content import answer, score_tables
from orchestrator.report.content.cascade_tables import cascade_tables
from orchestrator.report.content.filtering import filtering
from orchestrator.report.content.outside_figures import outside_figures
from orchestrator.report.content.study import study
from orchestrator.report.sections import Part, Section


def run_section(run: MeasuredRun) -> Section:
    every, signs = contests(run), output_signs(run.results)
    decisive = deciding(every)
    overview = ByLanguage(decisive)
    main = None
    if decisive:
        main = overview.table() if overview.contests else score_tables.main_table(overview.rest, signs)
    scores = [
        score_tables.all_scores(run, every, signs),
        score_tables.seed_scores(every),
        *cascade_tables(run),
        signs_table(signs, set(run.systems)),
        score_tables.paired_tests(decisive),
        score_tables.data_table(run),
    ]
    with_chrf = [each.winner.scored_by("chrf") for each in overview.contests or overview.rest]
    parts = [
        outside_figures(run, every),
        study(run, decisive),
        filtering(run.record.data),
        Part("scores", "All scores, tests and data", scores),
    ]
    return Section(
        run.name,
        f"{run.name} ({run.record.profile} profile)",
        answer.answer(run, decisive, overview),
        answer.warnings(run, decisive),
        main,
        [part for part in parts if part.tables],
        run,
        [explain(contest, place) for place, contest in enumerate(decisive, 1)],
        samples(run.results, [each.row for each in with_chrf if each]),
    )
