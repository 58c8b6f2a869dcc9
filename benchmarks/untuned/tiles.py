from oddsmith import Game, d, field, move, rule, step


def slid(row):
    tiles = [tile for tile in row if tile]
    merged = []
    while tiles:
        tile = tiles.pop(0)
        if tiles and tiles[0] == tile:
            tile = tiles.pop(0) + 1
        merged.append(tile)
    return merged + [0] * (len(row) - len(merged))


class Tiles(Game):
    """Slide and merge tiles, each held as its power of 2, until one reaches the goal."""

    goal = rule(6)
    board: list[int] = field(0, length=9)

    def start(self):
        self.board[0] = 1
        self.then(self.add_tile)

    def after(self, way):
        rows = [self.board[at : at + 3] for at in range(0, 9, 3)]
        if way in ("up", "down"):
            rows = [list(column) for column in zip(*rows, strict=False)]
        if way in ("right", "down"):
            rows = [slid(row[::-1])[::-1] for row in rows]
        else:
            rows = [slid(row) for row in rows]
        if way in ("up", "down"):
            rows = [list(column) for column in zip(*rows, strict=False)]
        return [tile for row in rows for tile in row]

    def ways(self):
        return [way for way in ("left", "right", "up", "down") if self.after(way) != self.board]

    @move(way=ways)
    def slide(self, way):
        self.board = self.after(way)
        if max(self.board) == self.goal:
            self.win()
        self.then(self.add_tile)

    @step
    def add_tile(self):
        empty = [at for at, tile in enumerate(self.board) if not tile]
        self.board[empty[self.throw(d(len(empty))) - 1]] = 1 if self.chance(0.9) else 2
        if 0 not in self.board and not self.ways():
            self.lose()
