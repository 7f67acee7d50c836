"""Pictures of tasks and runs, and the page that shows a run to a person."""
