"""From a file and the analyst's choices to a verdict, for the page and the command alike."""
