\name{predict.joint_model}
\alias{predict.joint_model}
\alias{simulate.joint_model}
\title{Dynamic predictions and simulated studies}
\description{
A prediction is for a subject who is still followed at a landmark, given their visits until then, and averaged over their
random effects. Nothing after the landmark is used. \link[=new_data]{New data} are read as the fitted data were.
}
\usage{
\method{predict}{joint_model}(object, subjects = NULL, visits = NULL, times = NULL,
        landmark = NULL, window = NULL,
        type = c("survival", "risk", "marker", "response", "events", "state"),
        cause = NULL, marker = NULL, state = NULL, level = 0.95, threads = 1, ...)
\method{simulate}{joint_model}(object, nsim = 1, seed = NULL, visit_times = NULL,
         follow_up = NULL, dropout_rate = 0, ...)
}
\arguments{
\item{object}{A \code{\link{joint_model}}. \code{predict} also takes a \link[=sample_posterior]{posterior}, for the first
  three types, and then gives its mean and a credible band.}
\item{subjects}{A data frame of ids and covariates. If the fit had start--stop rows, these may too. By default they are
  the fit's own subjects who are at risk at the landmark, with their visits. A subject without start--stop rows has had no
  event. In a multi-state model they have been in the state of their \code{istate} column since the risk origin; that
  column may be left out if all the fitted subjects start in one state.}
\item{visits}{A data frame with the id, the time and the markers. Those of other subjects are ignored, and
  \code{data.frame()} stands for none. Without \code{visits}, a row of the fitted subjects has its fitted visits, and a new
  id has none. A row with a fitted id, other covariates and no outcome is a new subject, with a warning. Any other row with
  a fitted id needs \code{visits}.}
\item{times}{On the study's clock. Only those for a marker may be before a landmark.}
\item{landmark}{One time, or one for each subject. By default it is the end of the subject's start--stop rows, or else
  their last visit, but not before the fit's \code{risk_origin}.}
\item{window}{In place of \code{times}, lengths of time after each subject's own landmark.}
\item{type}{The probability of no event; that of the next event being of \code{cause}; a marker's linear predictor; its
  expected value; the expected number of events of \code{cause}; or the probability of being in \code{state}.}
\item{cause, marker, state}{A name, where there are several.}
\item{level}{Of the intervals.}
\item{threads}{The result is the same on any number.}
\item{nsim}{The number of studies. Each has the covariates and first states of the fit's subjects, who all enter at the
  risk origin.}
\item{seed}{Without one, R's generator is used.}
\item{visit_times}{The schedule. By default it is even from the risk origin, with as many visits as any subject had.}
\item{follow_up}{When everyone is censored. By default it is the longest follow-up in the data.}
\item{dropout_rate}{The constant hazard of being censored earlier.}
\item{...}{Refused.}
}
\value{
\code{predict} gives a data frame with a row for each subject and time: the id, \code{landmark}, \code{time},
\code{estimate}, \code{lower} and \code{upper}.

\code{simulate} gives a list of studies, each with \code{subjects}, \code{visits} and \code{random_effects}. The subjects
have their fixed covariates, \code{.time} or else \code{.start} and \code{.stop}, \code{.status}, and any \code{.istate}.
With \code{.time} and a risk origin after 0, they have that as \code{.entry}.
A marker's column is named by its response, such as \code{log(bili)}, and is on that scale; a factor's levels are
numbered. A model that takes covariates, trials or offsets from the visits cannot be simulated.
}
\examples{
visits <- transform(pbcseq, year = day / 365.25, years = futime / 365.25)
patients <- visits[!duplicated(visits$id), ]
fit <- joint_model(Surv(years, status == 2) ~ trt, log(bili) ~ year + (year | id),
                   subjects = patients, visits = visits, time = "year")
predict(fit, patients[2, ], visits, landmark = 3, times = 4:8)
head(simulate(fit, seed = 1)[[1]]$visits)
}
