"""Tables, figures and the page, from results folders alone."""
