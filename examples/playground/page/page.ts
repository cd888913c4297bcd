import { setUpDecision } from "./decision-panel.js";
import { setUpDigits } from "./digits-panel.js";
import { setUpForecast } from "./forecast-panel.js";
import { setUpPoints } from "./point-panels.js";

setUpDecision();
setUpForecast();
setUpDigits();
setUpPoints();
