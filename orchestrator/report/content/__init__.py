"""The parts of a report, apart from any format."""
