from oddsmith import Each, Game, field, move


class Morra(Game):
    players = 2
    shown: Each[int] = field(secret=True)

    @move(fingers=[1, 2])
    def show(self, fingers):
        self.shown[0] = fingers
        self.end_turn()
        if self.seat == 0:
            count = sum(self.shown)
            self.gain(count if count % 2 else -count)
            self.end()
