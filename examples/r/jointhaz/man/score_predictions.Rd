\name{score_predictions}
\alias{score_predictions}
\alias{compare_predictions}
\alias{roc_curve}
\alias{calibration}
\title{Discrimination and calibration of dynamic predictions}
\description{
Among those at risk at the landmark, each risk uses only what was known by then. A case has the cause by the horizon, and
a control has another cause or none. Censoring is allowed for by Kaplan--Meier weights.
}
\usage{
score_predictions(object, landmark, horizon = NULL, window = NULL, cause = NULL,
                  subjects = NULL, visits = NULL, folds = NULL, seed = NULL,
                  level = 0.95, threads = 1)
compare_predictions(first, second, landmark, horizon, cause = NULL,
                    subjects = NULL, visits = NULL, level = 0.95)
roc_curve(object, landmark, horizon, cause = NULL, subjects = NULL, visits = NULL)
calibration(object, landmark, horizon, cause = NULL, subjects = NULL,
            visits = NULL, groups = 10, level = 0.95)
}
\arguments{
\item{object, first, second}{A \code{\link{joint_model}}.}
\item{landmark, horizon}{Times on the study's clock. \code{score_predictions} takes several of each.}
\item{window}{In place of \code{horizon}, lengths of time after each landmark.}
\item{cause}{Its name, if there are several.}
\item{subjects, visits}{Another study, with its outcomes and whole histories. By default it is the fit's own, on which
  the scores are optimistic. It is \link[=new_data]{read as the fitted data were}, with case weights if it has the columns
  that the fit's \code{weights} use. Whole-number weights are counts of copies, unless the fit has robust errors.}
\item{folds}{The number of folds, to cross-validate by subject.}
\item{seed}{Of the folds. Without one, R's generator is used.}
\item{level}{Of the intervals.}
\item{threads}{The result is the same on any number.}
\item{groups}{The number of groups by predicted risk.}
}
\value{
\code{score_predictions} gives a data frame with the AUC, the Brier score, the scaled Brier score and the concordance for
each landmark and horizon, with standard errors. \code{compare_predictions} gives the first fit's less the second's, with
paired errors. \code{roc_curve} gives a data frame of thresholds. \code{calibration} gives the observed risks of
\code{groups} and on a smooth \code{curve}, and the \code{regression} on the logit of the risk.
}
\examples{
visits <- transform(pbcseq, year = day / 365.25, years = futime / 365.25)
patients <- visits[!duplicated(visits$id), ]
fit <- joint_model(Surv(years, status == 2) ~ trt, log(bili) ~ year + (year | id),
                   subjects = patients, visits = visits, time = "year")
score_predictions(fit, landmark = c(2, 5), window = 3)
calibration(fit, landmark = 2, horizon = 7)$regression
}
