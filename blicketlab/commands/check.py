import click


@click.command()
@click.argument("name", metavar="STUDY")
def command(name: str) -> None:
    """Check a study, and show its counterbalancing, length and predictions."""
    from blicketlab.experiments.plan import describe
    from blicketlab.experiments.study_file import load_study

    for line in describe(load_study(name)):
        click.echo(line)
