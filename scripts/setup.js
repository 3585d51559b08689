import './prepare.js';
import { installBubblewrap } from './install-bubblewrap.js';

installBubblewrap();
