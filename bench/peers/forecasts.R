# Writes, as JSON, the series that come with R and its packages, each with ETS's and Theta's forecasts of its end.
# Further series may come on standard input, as a JSON list of { name, season, steps, values }.
suppressMessages({ library(forecast); library(jsonlite) })

# Copies of other series in the list.
copies <- c("sunspot.m2014", "sunspots", "accdeaths", "deaths", "drivers")

own_series <- function(package) {
  items <- data(package = package)$results[, "Item"]
  found <- lapply(items, function(item) {
    name <- sub(" .*", "", item)
    place <- new.env()
    data(list = sub(".*\\((.*)\\)", "\\1", item), package = package, envir = place)
    x <- place[[name]]
    if (!is.ts(x) || NCOL(x) > 1 || length(x) < 72 || anyNA(x) || name %in% copies) return(NULL)
    # taylor is half-hourly, and the other long frequencies count days in a year.
    season <- if (name == "taylor") 48 else if (frequency(x) > 52) 1 else frequency(x)
    steps <- if (season == 1) 10 else if (season == 12) 12 else if (season == 4) 8 else season
    list(name = name, season = season, steps = steps, values = tail(as.numeric(x), 2000))
  })
  Filter(Negate(is.null), found)
}

with_forecasts <- function(series) {
  history <- ts(head(series$values, -series$steps), frequency = series$season)
  # ets() takes no season above 24, and forecast's own answer to that is ETS after an STL decomposition.
  ets <- if (series$season > 24) stlf(history, h = series$steps) else forecast(ets(history), h = series$steps)
  c(series, list(ets = as.numeric(ets$mean), theta = as.numeric(thetaf(history, h = series$steps)$mean)))
}

given <- fromJSON(file("stdin"), simplifyDataFrame = FALSE)
all <- c(do.call(c, lapply(c("datasets", "forecast", "tseries"), own_series)), given)
cat(toJSON(lapply(all, with_forecasts), auto_unbox = TRUE, digits = NA))
