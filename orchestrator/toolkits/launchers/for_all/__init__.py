"""What the launchers of several toolkits share."""
