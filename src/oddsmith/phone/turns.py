def saved_turns(race):
    return b""
