"""Games such as Yahtzee, whose turns are all alike but for the fields that outlast them."""
