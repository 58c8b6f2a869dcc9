"""The form for house rules: its questions in players' words, and the rules that answers give."""
