\name{plot.joint_model}
\alias{plot.joint_model}
\title{Plot residuals, a patient's prediction, or calibration}
\description{
\describe{
\item{\code{"residuals"}}{A marker's quantile residuals against time and against normal quantiles, and the Kaplan--Meier
  curve of the Cox--Snell residuals; for recurrent events and transitions, the martingale residuals. It takes
  \code{marker}, \code{cause} and \code{seed}.}
\item{\code{"prediction"}}{One subject's markers, and their chance of no event or their risk of \code{cause}. It takes
  \code{subjects}, \code{visits}, \code{landmark}, \code{marker}, \code{cause} and \code{level}, as
  \code{\link[=predict.joint_model]{predict}} does, and the last time, \code{horizon}.}
\item{\code{"calibration"}}{Observed against predicted risk. It takes the arguments of \code{\link{calibration}}.}
}
}
\usage{
\method{plot}{joint_model}(x, which = c("residuals", "prediction", "calibration"), ...)
}
\arguments{
\item{x}{A \code{\link{joint_model}}.}
\item{which}{The plot.}
\item{...}{Its arguments.}
}
\value{Invisibly: the fit, the prediction of the events, or the calibration.}
\examples{
visits <- transform(pbcseq, year = day / 365.25, years = futime / 365.25)
patients <- visits[!duplicated(visits$id), ]
fit <- joint_model(Surv(years, status == 2) ~ trt, log(bili) ~ year + (year | id),
                   subjects = patients, visits = visits, time = "year")
plot(fit)
plot(fit, "prediction", patients[2, ], visits, landmark = 5)
plot(fit, "calibration", landmark = 2, horizon = 7)
}
