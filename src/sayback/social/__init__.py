"""Who answers whom, who is near whom, and where they are."""
