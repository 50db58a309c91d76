"""Partial least squares (PLS): one fit, its cross-validation, and backward interval PLS.

One fit is ikpls's. Cross-validation is done here, as PLS needs the inputs X only as the Gram matrix X Xᵀ: all folds
and targets then advance in one matrix product a component, and no fold's rows are copied out.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from depotlab.core.arrays import Bools, Floats, Ints
from depotlab.core.learning.folds import group_folds

INTERVALS = 20
FOLDS = 5
COMPONENTS = 10
# A score this much smaller than the spectra could make it is rounding error: the spectra have no more components.
NEGLIGIBLE_SCORE = 1e-13


def pls_weights(inputs: Floats, targets: Floats, components: int) -> Floats:
    """The regression coefficients of PLS with 1 to `components` components, each target fitted alone.

    Args:
        inputs: (row, input), centred.
        targets: (target, row), centred.
        components: The most components.

    Returns:
        (component count, target, input).
    """
    from ikpls.numpy import PLS

    model = PLS(algorithm=1, center_X=False, center_Y=False, scale_X=False, scale_Y=False, copy=False)
    weights = np.zeros((components, len(targets), inputs.shape[1]))
    for at, target in enumerate(targets):
        # ikpls stops at an absolute size of residual, which must not depend on the target's unit.
        size = np.abs(target).max() or 1.0
        # It warns when the inputs run out of components, and then repeats its last fit, which is what is wanted.
        with warnings.catch_warnings(action="ignore"):
            model.fit(inputs, target / size, components)
        weights[:, at] = size * model.B[..., 0]
    return weights


def pls_misses(inputs: Floats, targets: Floats, folds: Ints, components: int) -> Floats:
    """Cross-validate PLS with 1 to `components` components, each target fitted alone.

    Args:
        inputs: (row, input). Each fold centres them on its own training rows.
        targets: (row, target).
        folds: Each row's fold, numbered from 0.
        components: The most components.

    Returns:
        (row, component count, target): the prediction less the target, by the fit that did not see the row.
    """
    centred = _normalised(inputs)
    times_gram = partial(_times, centred @ centred.T)
    by_count = [misses[0] for misses in _held_out_misses(times_gram, 1, targets, folds, components)]
    return np.stack(by_count).transpose(2, 0, 1)


def backward_intervals(spectra: Floats, targets: Floats, groups: Ints, seed: int, intervals: int = INTERVALS) -> Bools:
    """Choose the parts of a spectrum that predict best.

    Intervals go one at a time, each the one least missed, and the best set on the way wins. Errors are by
    cross-validation with whole groups held out, at each set's best number of components.

    Args:
        spectra: (row, point), preprocessed as the model will see them.
        targets: (row, target).
        groups: Each row's run.
        seed: For the folds.
        intervals: How many equal parts the spectrum is cut into.

    Returns:
        For each point, whether it is kept.
    """
    points = spectra.shape[1]
    interval_of = np.arange(points) * min(intervals, points) // points
    centred = _normalised(spectra)
    blocks = {at: np.ascontiguousarray(centred[:, interval_of == at]) for at in np.unique(interval_of).tolist()}
    standardised = targets / np.maximum(targets.std(axis=0), 1e-300)
    folds = group_folds(groups, FOLDS, seed)

    def errors_of(times_gram: Callable[[Floats], Floats], candidates: int) -> Floats:
        by_count = _held_out_misses(times_gram, candidates, standardised, folds, COMPONENTS)
        squares = np.array([np.vecdot(misses, misses) for misses in by_count])
        return np.asarray(squares.min(axis=0).sum(axis=1))

    gram = centred @ centred.T
    best = list(blocks)
    least_error = errors_of(partial(_times, gram), 1)[0]
    while len(blocks) > 1:
        errors = errors_of(partial(_times_without_each, gram, list(blocks.values())), len(blocks))
        dropped = blocks.pop(list(blocks)[errors.argmin()])
        gram -= dropped @ dropped.T
        if errors.min() < least_error:
            best = list(blocks)
            least_error = errors.min()
    return np.isin(interval_of, best)


def _normalised(inputs: Floats) -> Floats:
    """A shift and one factor change no prediction. These keep the Gram matrix precise, and its trace at 1."""
    centred: Floats = inputs - inputs.mean(axis=0)
    centred /= np.linalg.norm(centred) or 1
    return centred


def _times(gram: Floats, residuals: Floats) -> Floats:
    return (residuals.reshape(-1, len(gram)) @ gram).reshape(residuals.shape)


def _times_without_each(gram: Floats, blocks: list[Floats], residuals: Floats) -> Floats:
    """Each candidate's residuals times the Gram matrix of all the blocks but its own."""
    products = _times(gram, residuals)
    for product, own, block in zip(products, residuals, blocks, strict=True):
        product -= (own @ block) @ block.T
    return products


def _held_out_misses(
    times_gram: Callable[[Floats], Floats], candidates: int, targets: Floats, folds: Ints, components: int
) -> Iterator[Floats]:
    """(candidate, target, row) after each component. `times_gram` multiplies by each candidate's Gram matrix."""
    row_count, target_count = targets.shape
    fold_count = int(folds.max()) + 1
    # A fit is one fold and one target. Its row of `training` is 1 where it may look, and 0 where it is tested.
    training = np.repeat(folds != np.arange(fold_count)[:, None], target_count, axis=0).astype(float)
    mean_weights = training / training.sum(axis=1, keepdims=True)
    observed = np.tile(targets.T, (fold_count, 1))
    residuals = np.tile(observed - np.vecdot(observed, mean_weights)[:, None], (candidates, 1, 1))
    scores = np.zeros((candidates, len(training), components, row_count))
    for done in range(components):
        seen = residuals * training
        score = times_gram(seen)
        # Centring the score does what centring the fold's inputs would.
        score -= np.vecdot(score, mean_weights)[..., None]
        # Taking out the earlier scores does what deflating the inputs would.
        earlier = scores[:, :, :done]
        overlap = earlier @ (score * training)[..., None]
        score -= (overlap.mT @ earlier)[:, :, 0]
        size = np.sqrt(np.vecdot(score * training, score))
        size[size <= NEGLIGIBLE_SCORE * np.sqrt(np.vecdot(seen, seen))] = np.inf
        score /= size[..., None]
        scores[:, :, done] = score
        residuals -= np.vecdot(seen, score)[..., None] * score
        # Outside its training rows, a fit's residual is its held-out miss.
        held_out = residuals * (1 - training)
        yield -held_out.reshape(candidates, fold_count, target_count, row_count).sum(axis=1)
