"""The benchmark's problems as other solvers take them. Each function returns the value."""

import tempfile
from pathlib import Path

import numpy as np


def storm(model, formula, exact):
    import stormpy

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.prism"
        path.write_text(model)
        program = stormpy.parse_prism_program(str(path))
    (wanted,) = properties = stormpy.parse_properties(formula, program)
    build = stormpy.build_model[stormpy.Rational if exact else float]
    built = build(program, properties)
    result = stormpy.model_checking(built, wanted, only_initial_states=True)
    return float(result.get_value(built.initial_states[0]))


def storm_pig(target, exact=False):
    faces = " + ".join(f"1/6:(pot'=pot+{face})" for face in range(2, 7))
    model = f"""mdp
    module pig
      score:[0..{target}] init 0; pot:[0..{target + 6}] init 0;
      [roll] score+pot<{target} -> 1/6:(pot'=0) + {faces};
      [hold] score<{target} & pot>0 -> (score'=min({target},score+pot)) & (pot'=0);
      [over] score={target} -> true;
    endmodule
    rewards [roll] pot=0 : 1; endrewards
    """
    return storm(model, f"Rmin=? [F score={target}]", exact)


def storm_cash_king(size, exact=False):
    """With one throw a move, shared by every face, as in Oddsmith's own."""
    faces = " + ".join(f"1/{size}:(face'={face})" for face in range(1, size + 1))
    model = f"""mdp
    module king
      left:[0..{size}] init {size}; face:[0..{size}] init 1;
      [take] left>0 & face>0 -> (left'=left-1);
      [roll] left>0 & face>0 -> (left'=left-1) & (face'=0);
      [land] left>0 & face=0 -> {faces};
      [over] left=0 -> true;
    endmodule
    rewards [take] true : face; endrewards
    """
    return storm(model, "Rmax=? [F left=0]", exact)


def quantecon_pig(target):
    """Value iteration to 1e-6, on arrays built with NumPy."""
    from quantecon.markov import DiscreteDP
    from scipy import sparse

    score, pot = np.nonzero(np.add.outer(np.arange(target), np.arange(target)) < target)
    over, first = len(score), np.flatnonzero(pot == 0)

    def state(score, pot):
        return np.where(score + pot >= target, over, first[np.minimum(score, target - 1)] + pot)

    # Each position rolls or holds. Holding on nothing passes the turn. One more is the end.
    states = np.arange(over)
    rolls = [state(score, 0 * pot), *(state(score, pot + face) for face in range(2, 7))]
    rows = np.concatenate([*[2 * states] * 6, 2 * states + 1, [2 * over]])
    columns = np.concatenate([*rolls, state(score + pot, 0 * pot), [over]])
    chances = np.concatenate([np.full(6 * over, 1 / 6), np.ones(over + 1)])
    rewards = np.append(np.repeat(-1.0 * (pot == 0), 2), 0)
    moves = np.arange(2 * over + 1)
    problem = DiscreteDP(
        rewards, sparse.csr_matrix((chances, (rows, columns))), 1, *divmod(moves, 2)
    )
    values = np.zeros(over + 1)
    problem.operator_iteration(problem.bellman_operator, values, max_iter=10**6, tol=1e-6)
    return -values[0]


def quantecon_cash_king(size):
    """Backward induction over the faces alone, on a dense array."""
    from quantecon.markov import DiscreteDP, backward_induction

    chances = np.stack([np.eye(size), np.full((size, size), 1 / size)], axis=1)
    rewards = np.stack([np.arange(1.0, size + 1), np.zeros(size)], axis=1)
    return backward_induction(DiscreteDP(rewards, chances, 1), size)[0][0, 0]


def storm_best_reply(target=100, hold=20):
    """The first player's best chance in Pig against holding at 20."""

    def faces(turn):
        return (
            " + ".join(f"1/6:(pot'=pot+{face})" for face in range(2, 7))
            + f" + 1/6:(pot'=0)&(mine'={turn})"
        )

    model = f"""mdp
    module pig
      me:[0..{target}] init 0; you:[0..{target}] init 0; pot:[0..{target + 6}] init 0;
      mine:bool init true;
      [] mine & me+pot<{target} -> {faces("false")};
      [] mine & me+pot<{target} & pot>0 -> (me'=me+pot) & (pot'=0) & (mine'=false);
      [] !mine & you+pot<{target} & pot<{hold} -> {faces("true")};
      [] !mine & you+pot<{target} & pot>={hold} -> (you'=you+pot) & (pot'=0) & (mine'=true);
      [] (mine ? me : you)+pot>={target} -> true;
    endmodule
    """
    return storm(model, f"Pmax=? [F mine & me+pot>={target}]", exact=False)


def open_spiel_games(games, hold=20):
    """Play Pig from Python, both seats holding at 20. Return the first seat's share of the wins."""
    import random

    import pyspiel

    game, chooser, wins = pyspiel.load_game("pig"), random.Random(1), 0
    for _ in range(games):
        state, scores, pot = game.new_initial_state(), [0, 0], 0
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(face := chooser.randrange(6))
                pot = pot + face + 1 if face else 0
            elif pot >= hold or pot + scores[state.current_player()] >= 100:
                scores[state.current_player()], pot = scores[state.current_player()] + pot, 0
                state.apply_action(1)
            else:
                state.apply_action(0)
        wins += state.returns()[0] > 0
    return wins / games


def open_spiel_pig(target):
    import pyspiel
    from open_spiel.python.algorithms import value_iteration

    game = pyspiel.load_game("pig", {"winscore": target})
    values = value_iteration.value_iteration(game, -1, 1e-6, cyclic_game=True)
    return (values[str(game.new_initial_state())] + 1) / 2
