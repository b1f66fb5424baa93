\name{joint_model}
\alias{joint_model}
\alias{baseline_hazard}
\alias{marker_family}
\alias{jointhaz}
\alias{jointhaz-package}
\title{Fit a joint model of markers and event times}
\description{
Maximises the likelihood of mixed models for the markers and proportional hazards for the events, with the random
effects integrated out. A formula that the library cannot express is an error.
}
\usage{
joint_model(event, markers = NULL, subjects, visits = NULL, time = NULL,
            family = NULL, links = "value", baseline = "weibull",
            covariance = "unstructured", correlated_errors = FALSE,
            frailty = FALSE, clock = "calendar", id = NULL, entry = NULL,
            istate = NULL, weights = NULL, robust = FALSE, na.action = na.omit,
            accept_boundary = FALSE, allow_extrapolation = FALSE,
            max_iterations = 500, threads = 1, risk_origin = NULL)

baseline_hazard(kind, df = NULL, knots = NULL)

marker_family(kind, df = NULL, lower = NULL, upper = NULL)
}
\arguments{
\item{event}{A formula with a \code{\link[survival]{Surv}} response. Or a list with a formula for each cause, named by
  it, of which one has the response.}
\item{markers}{A formula such as \code{log(bili) ~ year + (year | id)}, a list of them, or \code{NULL}. A marker is
  named by its entry in the list, or else by the first variable of its response.}
\item{subjects}{A data frame with a row for each subject, or with their start--stop rows.}
\item{visits}{A data frame with a row for each visit, in any order.}
\item{time}{The name of the visits' column of times. In a formula it always means time.}
\item{family}{For all markers, or a list for each: a \code{marker_family}, its kind, or one of \code{gaussian},
  \code{binomial} with the logit or probit link, \code{poisson} and \code{Gamma("log")}. The default is Gaussian.}
\item{links}{What of the markers enters the hazard: names such as \code{c("value", "slope")}, a one-sided formula, or
  \code{NULL} for nothing.}
\item{baseline}{A \code{baseline_hazard}, or its kind.}
\item{covariance}{Of the random effects: \code{"unstructured"}, \code{"independent_markers"}, \code{"diagonal"}, or a
  number for that rank plus a diagonal.}
\item{correlated_errors}{Whether the errors of Gaussian markers at one visit are correlated.}
\item{frailty}{Whether the hazard has a log-normal frailty for each subject.}
\item{clock}{\code{"calendar"}, or \code{"gap"} for a baseline in the time since the last event.}
\item{id}{The name of the column of ids. The markers' random terms imply it. Its type may differ between the tables.}
\item{entry}{The time of a delayed entry, evaluated in \code{subjects}. By default it is each subject's first start.
  \code{entry = 0} says that a late first row was not conditional on survival.}
\item{istate}{For a multi-state model, the state during each row, evaluated in \code{subjects}. Each transition is then
  a cause, named as in \code{"well->ill"}.}
\item{weights}{Positive case weights, evaluated in \code{subjects}. A whole number stands for that many copies of the
  subject; for sampling weights, give \code{robust = TRUE}. As in \code{lm}, functions in a formula, such as \code{ns} and
  \code{mean}, do not see the weights.}
\item{robust}{Whether to give sandwich errors, by subject. \code{cluster(x)} in \code{event} gives them by \code{x}.}
\item{na.action}{\code{na.omit} leaves out, with a warning, a subject who lacks a covariate or an outcome, and a visit
  that lacks a time or a covariate. \code{na.fail} refuses them. A missing marker is just not measured at that visit.
  SPSS's user-missing values, as \pkg{haven} declares them, are missing.}
\item{accept_boundary}{Whether to give the estimates of a fit whose random effects have a singular covariance.}
\item{allow_extrapolation}{Whether the data may lie far beyond a spline's knots, or follow-up far beyond every visit.}
\item{max_iterations}{From each start of the search.}
\item{threads}{The result is the same on any number.}
\item{risk_origin}{The time from which survival is counted under delayed entry (left truncation): the random effects are
  normal among those who are event-free then. By default it is the earliest entry.}
\item{kind}{Of a baseline: \code{"weibull"}, \code{"gompertz"}, \code{"log_logistic"}, \code{"log_normal"},
  \code{"generalised_gamma"}, \code{"piecewise_constant"}, \code{"spline"}, \code{"penalised_spline"} or
  \code{"royston_parmar"}. Of a family: \code{"gaussian"}, \code{"binomial"}, \code{"probit"}, \code{"poisson"},
  \code{"negative_binomial"}, \code{"ordinal"}, \code{"student_t"}, \code{"gamma"}, \code{"beta"},
  \code{"detection_limit"}, \code{"proportional_error"} or \code{"combined_error"}.}
\item{df}{Of a baseline: its pieces (5), or the degrees of freedom of its spline (5; 12 if penalised; 3 for Royston and
  Parmar's), with knots at quantiles of the events. Of Student's t: its degrees of freedom, which are otherwise estimated.}
\item{knots}{The inner cuts of a piecewise-constant baseline, or a spline's knots with both boundaries.}
\item{lower, upper}{Limits of detection, for the last three families: a number, or the name of a column of \code{visits}.}
}
\section{Events}{
\tabular{ll}{
\code{Surv(time, event)} \tab Right censoring \cr
\code{Surv(time, cause)} \tab Competing causes: a factor whose first level is censoring \cr
\code{Surv(from, to, type = "interval2")} \tab Left and interval censoring \cr
\code{Surv(start, stop, event)} \tab Delayed entry, covariates that change, and recurrent events
}
The right side takes covariates, \code{strata()} and \code{cluster()}. With \code{time = "year"}, \code{age + age:year}
lets the effect of age change with time. \code{links}, \code{baseline}, \code{frailty} and \code{clock} are each one
value for all causes, or a list by cause.
}
\section{Markers}{
A marker has an intercept, functions of time, covariates, and one random term with an intercept and functions of time.
Those functions are powers, \code{poly}, \code{ns} and \code{bs}. A covariate interacts with all the mean's functions of
time, or with none. A count may have an \code{offset()}, and a binomial response may be \code{cbind(successes, failures)}.
An ordinal factor's levels are numbered from 1, including those that never occur. Knots by a count and summaries such as
\code{mean(year)} are those of the times at which the marker was measured, or in a hazard those of its events.

A covariate describes the subject, and so moves the marker that the hazards see. It may be in either table, but not vary
between visits. \code{visit(x)} instead describes one measurement, such as its laboratory: the hazards do not see it.
}
\section{Links}{
Each term of a formula of links has one of \code{value(m)}, \code{slope(m)}, \code{area(m)}, \code{average(m)},
\code{lagged(m, lag)}, \code{recent_area(m, window)}, \code{recent_change(m, window)}, \code{expected_value(m)} and
\code{random_effects(m)}. \code{m} is a marker's name or another link; without it, the link is of every marker. A link
may interact with covariates and time, as in \code{~ value(bili) + value(bili):sex}.
}
\value{
A \code{joint_model}, which keeps its data and survives \code{saveRDS}. If the fit did not converge there is a warning
that says why, \code{converged} is \code{FALSE}, and asking for an estimate is an error. \code{D} is the covariance of the
random effects, \code{risk_origin} is the origin that was used, and \code{omitted} has what was left out.
The parameters are the baseline's, the log hazard ratios
\code{gamma}, the associations \code{alpha}, each marker's \code{beta} and \code{sigma}, and the entries of \code{D}.
}
\seealso{\code{\link{summary.joint_model}}, \code{\link{predict.joint_model}}, \link{new_data}, and
\code{vignette("pbc", "jointhaz")}.}
\examples{
visits <- transform(pbcseq, year = day / 365.25, years = futime / 365.25)
patients <- visits[!duplicated(visits$id), ]
joint_model(Surv(years, status == 2) ~ trt, log(bili) ~ year + (year | id),
            subjects = patients, visits = visits, time = "year")

patients$outcome <- factor(patients$status, 0:2, c("alive", "transplant", "death"))
joint_model(list(death = Surv(years, outcome) ~ trt + age, transplant = ~ age),
            list(log(bili) ~ ns(year, 2) + (year | id), albumin ~ year + (1 | id)),
            subjects = patients, visits = visits, time = "year",
            links = list(transplant = ~ value(bili)),
            baseline = list(death = baseline_hazard("piecewise_constant", df = 4)))
}
